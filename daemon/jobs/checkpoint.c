#include "jobs/checkpoint.h"

#include "base/files.h"
#include "jobs/tree.h"
#include "store/checkpoints.h"

#include <utime.h>

static char *kept_path(const Job *job, const char *name)
{
    return g_build_filename(job->workspace.files_directory, "checkpoints", name, NULL);
}

char *checkpoint_make_directory(const Job *job, GError **error)
{
    g_autofree char *parent = kept_path(job, NULL);
    return make_unique_directory(parent, error);
}

bool checkpoint_add(const Job *job, const Json *spec, const SideReport *side, Json *tree,
                    const char *kept_in, int64_t *id, GError **error)
{
    g_autoptr(Json) checkpoint = json_object_new_object();
    g_autofree char *name = g_path_get_basename(kept_in);
    json_set(checkpoint, "tree", json_object_get(tree));
    json_set_text(checkpoint, "directory", name);
    json_set_text(checkpoint, "built_in", json_text_or(side->build, "built_in", kept_in));
    json_set(checkpoint, "build", json_object_get(side->build));
    Json *own = json_add_object(checkpoint, "spec");
    json_merge(own, spec);
    json_object_object_del(own, "source");
    json_object_object_del(own, "benchmark");
    json_copy(own, json_get(side->build, "command"), "name");
    return store_add_checkpoint(job->store, checkpoint, id, error);
}

/* A watch's checkpoint is rebuilt from the watch's checkout, wherever its files are now. */
static char *find_checkout(const Job *job, const char *path)
{
    g_auto(GStrv) parts = g_regex_split_simple("/(watches/[^/]+/[^/]+/good)(?=/|\\z)", path, 0, 0);
    if (g_strv_length(parts) < 2) {
        return g_strdup(path);
    }
    return g_build_filename(job->workspace.files_directory, path + strlen(parts[0]), NULL);
}

const Json *checkpoint_read(const Job *job, const Json *asked, SideRequest *side, GError **error)
{
    Json *checkpoint = store_get_checkpoint(job->store, json_int(asked, "checkpoint"), error);
    if (!checkpoint) {
        return NULL;
    }
    json_append(side->documents, checkpoint);
    const Json *tree = json_get(checkpoint, "tree");
    g_autofree char *directory = kept_path(job, json_text(checkpoint, "directory"));
    side->is_checkpoint = true;
    side->kept.main_file = json_text(tree, "main");
    side->kept.build = json_get(checkpoint, "build");
    /* A command runs in the kept build itself, so one that a request has changed gets a copy. */
    const Json *changes = json_get(asked, "command");
    const bool may_use_build =
        !changes || json_object_object_length(changes) == 0 || json_flag(asked, "is_own");
    if (may_use_build && json_text(checkpoint, "directory") &&
        g_file_test(directory, G_FILE_TEST_IS_DIR)) {
        (void)utime(directory, NULL); /* for retention */
        side->kept.path = g_canonicalize_filename(json_text_or(tree, "inner", "."), directory);
        side->kept.has_moved =
            strcmp(json_text_or(checkpoint, "built_in", directory), directory) != 0;
        side->kept.root = g_steal_pointer(&directory);
    }

    Json *spec = json_get(checkpoint, "spec");
    if (json_get(spec, "command")) {
        json_merge(json_get(spec, "command"), json_get(asked, "command"));
    } else {
        json_copy(spec, asked, "command");
    }
    if (json_text(tree, "commit")) {
        g_autofree char *path = find_checkout(job, json_text(tree, "path"));
        json_set_text(spec, "benchmark", path);
        json_set_text(spec, "ref", json_text(tree, "commit"));
        return spec;
    }
    json_set(spec, "source", tree_load(job->store, tree, NULL, error));
    return json_get(spec, "source") ? spec : NULL;
}
