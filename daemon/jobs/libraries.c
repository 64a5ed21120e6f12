#include "jobs/libraries.h"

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
