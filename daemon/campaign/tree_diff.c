#include "campaign/tree_diff.h"

#include "base/files.h"
#include "host/reach.h"
#include "jobs/tree.h"
#include "source/git_process.h"
#include "source/snapshot.h"

enum { MAX_KEPT_DIFF = 1 << 20 };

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
    g_auto(ReachScope) scope = reach_grant(directory, ACCESS_READ);
    /* No repository around it, and none of the user's settings, may shape a stored diff. */
    g_auto(Git) git = git_at(directory, workspace->cancellable);
    git_set_variable(&git, "GIT_CONFIG_GLOBAL", "/dev/null");
    git_set_variable(&git, "GIT_CONFIG_NOSYSTEM", "1");
    g_autofree char *text =
        git_text(&git,
                 WORDS("diff", "--no-index", "--no-color", "--no-prefix", "--no-ext-diff",
                       "--no-textconv", "--no-renames", "a", "b"),
                 error);
    if (!text) {
        return NULL;
    }
    g_autoptr(GString) diff = g_string_new(text);
    return describe(g_string_append(diff, *text ? "\n" : ""));
}
