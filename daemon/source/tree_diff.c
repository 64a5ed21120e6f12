#include "source/tree_diff.h"

#include "base/files.h"
#include "host/child.h"
#include "source/snapshot.h"
#include "source/tree.h"

enum { MAX_KEPT_DIFF = 1 << 20, MAX_DIFF = 8 * MAX_SNAPSHOT_SIZE, MAX_SECONDS = 120 };

/* Writes the files of `tree` that `other` does not have just so. */
static bool write_changed(Store *store, const Json *tree, const Json *other, const char *directory,
                          const char *name, GError **error)
{
    g_autoptr(Json) changed = json_object_new_object();
    Json *files = json_add_object(changed, "files");
    json_object_object_foreach (json_get(tree, "files"), path, entry) {
        if (!json_object_equal(entry, json_get(json_get(other, "files"), path))) {
            json_set(files, path, json_object_get(entry));
        }
    }
    g_autofree char *root = g_build_filename(directory, name, NULL);
    g_autoptr(Json) snapshot = tree_load(store, changed, NULL, error);
    return snapshot && make_directory(root, error) && snapshot_write(snapshot, root, error);
}

static Json *describe(const GString *diff)
{
    int64_t added = 0;
    int64_t removed = 0;
    bool is_in_hunk = false;
    for (const char *line = diff->str; *line;) {
        is_in_hunk = *line == '@' || (is_in_hunk && *line != 'd');
        added += is_in_hunk && *line == '+';
        removed += is_in_hunk && *line == '-';
        line = strchrnul(line, '\n');
        line += *line != '\0';
    }
    g_autofree char *valid = g_utf8_make_valid(diff->str, (gssize)MIN(diff->len, MAX_KEPT_DIFF));
    g_autofree char *kept = g_strconcat(valid, diff->len > MAX_KEPT_DIFF ? "\n[cut]\n" : "", NULL);
    Json *described = json_object_new_object();
    json_set_text(described, "diff", kept);
    json_set_int(described, "lines_added", added);
    json_set_int(described, "lines_removed", removed);
    return described;
}

Json *tree_diff(const Workspace *workspace, Store *store, const Json *before, const Json *after,
                GError **error)
{
    g_autofree char *directory = make_unique_directory(workspace->work_directory, error);
    if (!directory || !write_changed(store, before, after, directory, "a", error) ||
        !write_changed(store, after, before, directory, "b", error)) {
        return NULL;
    }
    const char *const argv[] = {
        "git",           "diff",         "--no-index", "--no-color", "--no-prefix", "--no-ext-diff",
        "--no-textconv", "--no-renames", "a",          "b",          NULL};
    const ChildSpec spec = {.argv = argv, .directory = directory, .max_stdout = MAX_DIFF};
    g_autoptr(Child) child = child_run(&spec, MAX_SECONDS, workspace->cancellable, error);
    if (!child) {
        return NULL;
    }
    /* 1 says that there are differences. */
    if (child_exit_code(child) < 0 || child_exit_code(child) > 1 || !child_stdout(child)) {
        g_autofree char *log = child_take_log(child);
        return fail_null(error, ERROR_FAILED, "git cannot compare the sources: %s", log);
    }
    return describe(child_stdout(child));
}
