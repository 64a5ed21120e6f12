#include "source/libraries.h"

#include "base/files.h"
#include "host/reach.h"

#include <unistd.h>

bool library_is_path(const char *word)
{
    return *word != ':' && g_regex_match_simple("/|\\.(a|so)(\\.[0-9]+)*$", word, 0, 0);
}

char *library_find(const char *directory, const Json *recipe, const char *word)
{
    static const char *const suffixes[] = {".so", ".a"};
    if (library_is_path(word)) {
        return g_strdup(word);
    }
    JSON_EACH (item, json_get(recipe, "ldflags")) {
        const char *flag = json_object_get_string(item);
        for (size_t i = 0; g_str_has_prefix(flag, "-L") && flag[2] && i < G_N_ELEMENTS(suffixes);
             i++) {
            g_autofree char *name = g_strconcat(flag + 2, "/lib", word, suffixes[i], NULL);
            g_autofree char *path = g_canonicalize_filename(name, directory);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
                return g_steal_pointer(&name);
            }
        }
    }
    return NULL;
}

bool library_mentions(const char *path, const char *name)
{
    const int fd = reach_open(path, NULL);
    if (fd < 0) {
        return false;
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, NULL);
    close(fd);
    const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
    return bytes && memmem(bytes, g_mapped_file_get_length(file), name, strlen(name) + 1);
}

bool library_is_new(GHashTable *seen, const char *path)
{
    char *hash = reach_hash(path, NULL);
    return hash && g_hash_table_add(seen, hash);
}

GPtrArray *library_gather(const char *path)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup(path));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *directory = g_path_get_dirname(path);
    const bool is_shared = !g_str_has_suffix(path, ".a") && library_is_new(seen, path);
    g_auto(GStrv) names = is_shared ? list_directory(directory, NULL) : NULL;
    for (guint i = 0; names && i < paths->len; i++) {
        for (char **name = names; *name; name++) {
            g_autofree char *sibling = g_build_filename(directory, *name, NULL);
            if (strstr(*name, ".so") && library_mentions(paths->pdata[i], *name) &&
                library_is_new(seen, sibling)) {
                g_ptr_array_add(paths, g_steal_pointer(&sibling));
            }
        }
    }
    return paths;
}
