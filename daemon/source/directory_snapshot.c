#include "source/directory_snapshot.h"

#include "base/files.h"
#include "source/git.h"
#include "source/snapshot.h"

typedef struct {
    const char *root;
    const Json *command;
    const Json *only;
    const char *data_directory;
    GHashTable *ignored; /* by git */
    Json *files;
    size_t size;
} Walk;

static GHashTable *list_ignored(const char *directory, GError **error)
{
    g_auto(GStrv) names = git_list_ignored(directory, NULL, error);
    if (!names) {
        return NULL;
    }
    GHashTable *ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **name = names; *name; name++) {
        g_hash_table_add(ignored, g_strndup(*name, strlen(*name) - g_str_has_suffix(*name, "/")));
    }
    return ignored;
}

/* These remember where the original is, so a copy that had them would build or run its code. */
static bool is_build_directory(const char *path, const char *base_name)
{
    const char *const names[] = {"__pycache__", "node_modules", NULL};
    return g_strv_contains(names, base_name) || path_exists(path, "CMakeCache.txt", NULL) ||
           path_exists(path, "CACHEDIR.TAG", NULL) || path_exists(path, "pyvenv.cfg", NULL) ||
           (strcmp(base_name, "target") == 0 && path_exists(path, "../pom.xml", NULL));
}

static bool is_left_out(const Walk *walk, const char *name, const char *path, const char *base_name)
{
    return strcmp(base_name, ".git") == 0 || strcmp(path, walk->data_directory) == 0 ||
           g_hash_table_contains(walk->ignored, name) ||
           json_text_is(walk->command, "result_file", name) ||
           paths_cover(json_get(walk->command, "artifacts"), name) ||
           paths_cover(json_get(walk->command, "shared"), name);
}

static bool add_directory(Walk *walk, const char *prefix, GError **error)
{
    g_autofree char *directory = g_build_filename(walk->root, prefix, NULL);
    g_auto(GStrv) base_names = list_directory(directory, error);
    for (char **base_name = base_names; base_name && *base_name; base_name++) {
        g_autofree char *name = g_build_filename(prefix, *base_name, NULL);
        g_autofree char *path = g_build_filename(directory, *base_name, NULL);
        g_autofree char *target = g_file_read_link(path, NULL);
        const bool is_wanted = !walk->only || paths_cover(walk->only, name);
        if (is_left_out(walk, name, path, *base_name)) {
            continue;
        }
        if (target && is_wanted) {
            json_set_text(json_add_object(walk->files, name), "link", target);
        } else if (!target && g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (!is_build_directory(path, *base_name) && !add_directory(walk, name, error)) {
                return false;
            }
        } else if (is_wanted && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                   !snapshot_add(walk->files, name, path, &walk->size, error)) {
            return false;
        }
    }
    return base_names != NULL;
}

Json *snapshot_directory(const char *directory, const Json *command, const Json *only,
                         const char *data_directory, GError **error)
{
    g_autoptr(Json) snapshot = json_object_new_object();
    g_autoptr(GHashTable) ignored = list_ignored(directory, error);
    Walk walk = {
        .root = directory,
        .command = command,
        .only = only,
        .data_directory = data_directory,
        .ignored = ignored,
        .files = json_add_object(snapshot, "files"),
    };
    return ignored && add_directory(&walk, "", error) ? g_steal_pointer(&snapshot) : NULL;
}
