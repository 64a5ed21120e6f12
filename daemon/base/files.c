#include "base/files.h"

#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>

char *installed_path(const char *name)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *directory = g_path_get_dirname(executable ? executable : ".");
    return g_build_filename(directory, name, NULL);
}

bool make_directory(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0700) == 0 ||
           fail(error, ERROR_FAILED, "cannot make the directory %s: %s", path, g_strerror(errno));
}

char *make_unique_directory(const char *parent, GError **error)
{
    g_autofree char *path = g_build_filename(parent, "XXXXXX", NULL);
    if (!make_directory(parent, error)) {
        return NULL;
    }
    if (!g_mkdtemp(path)) {
        return fail_null(error, ERROR_FAILED, "cannot make a directory in %s: %s", parent,
                         g_strerror(errno));
    }
    return g_steal_pointer(&path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    (void)remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    enum { OPEN_DIRECTORIES = 16 };
    nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool path_is_under(const char *path, const char *directory)
{
    const size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
    return strncmp(path, directory, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

char *relative_path(const char *from_directory, const char *to)
{
    GString *path = g_string_new(NULL);
    g_autofree char *common = g_strdup(from_directory);
    while (!path_is_under(to, common)) {
        char *parent = g_path_get_dirname(common);
        g_free(common);
        common = parent;
        g_string_append(path, "../");
    }
    const char *rest = to + strlen(common);
    g_string_append(path, rest + (*rest == '/'));
    return g_string_free(path->len ? path : g_string_append_c(path, '.'), false);
}

bool path_stays_inside(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    const char *const *list = (const char *const *)parts;
    return *path && !g_strv_contains(list, "") && !g_strv_contains(list, ".") &&
           !g_strv_contains(list, "..");
}

bool paths_normalize(Json *paths, bool allows_absolute, GError **error)
{
    static const char stand_in[] = "/\1/\1";
    JSON_EACH (item, paths) {
        const char *path = json_object_get_string(item);
        g_autofree char *canonical = g_canonicalize_filename(path, stand_in);
        const bool is_inside = path_is_under(canonical, stand_in);
        if (!is_inside && !(allows_absolute && g_path_is_absolute(path))) {
            return fail(error, ERROR_INPUT, "\"%s\" is not a path inside the directory", path);
        }
        g_autofree char *name = is_inside ? relative_path(stand_in, canonical) : NULL;
        json_object_set_string(item, name ? name : canonical);
    }
    return true;
}

bool paths_cover(const Json *paths, const char *name)
{
    JSON_EACH (item, paths) {
        const char *listed = json_object_get_string(item);
        if (strcmp(listed, ".") == 0 || path_is_under(name, listed) ||
            fnmatch(listed, name, FNM_PATHNAME | FNM_LEADING_DIR) == 0) {
            return true;
        }
    }
    return false;
}

GBytes *read_file(const char *path, GError **error)
{
    char *contents = NULL;
    gsize size = 0;
    return g_file_get_contents(path, &contents, &size, error) ? g_bytes_new_take(contents, size)
                                                              : NULL;
}

void checksum_add(GChecksum *checksum, const char *text)
{
    text = text ? text : "";
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

int compare_text_pointers(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

char **list_directory(const char *path, GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, error);
    if (!directory) {
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new();
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, compare_text_pointers);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

char *enclosing_directory(const char *directory, const char *path)
{
    char *common = g_strdup(directory);
    while (!path_is_under(path, common)) {
        g_autofree char *lower = common;
        common = g_path_get_dirname(lower);
    }
    return common;
}

bool path_exists(const char *first, ...)
{
    va_list parts;
    va_start(parts, first);
    g_autofree char *path = g_build_filename_valist(first, &parts);
    va_end(parts);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

char *nearest_existing_path(const char *path)
{
    char *nearest = g_strdup(path);
    while (!g_file_test(nearest, G_FILE_TEST_EXISTS)) {
        g_autofree char *missing = nearest;
        nearest = g_path_get_dirname(missing);
    }
    return nearest;
}
