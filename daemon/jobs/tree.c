#include "jobs/tree.h"

#include "base/files.h"
#include "source/snapshot.h"
#include "store/checkpoints.h"

static Json *new_tree(const Json *like, const Json *files)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    json_object_object_foreach (files, name, file) {
        (void)file;
        g_ptr_array_add(names, name);
    }
    g_ptr_array_sort(names, compare_text_pointers);
    Json *tree = json_object_new_object();
    json_set_text(tree, "main", json_text(like, "main"));
    Json *sorted = json_add_object(tree, "files");
    for (guint i = 0; i < names->len; i++) {
        json_copy(sorted, files, names->pdata[i]);
    }
    return tree;
}

static bool store_files(Store *store, const Json *files, Json *stored, GError **error)
{
    json_object_object_foreach (files, name, file) {
        Json *entry = json_add_object(stored, name);
        if (json_text(file, "link")) {
            json_copy(entry, file, "link");
            continue;
        }
        g_autoptr(GBytes) contents = snapshot_contents(file);
        g_autofree char *hash = store_put_blob(store, contents, error);
        if (!hash) {
            return false;
        }
        json_set_text(entry, "hash", hash);
        json_set_flag(entry, "executable", json_flag(file, "executable"));
    }
    return true;
}

Json *tree_store(Store *store, const Json *snapshot, GError **error)
{
    g_autoptr(Json) stored = json_object_new_object();
    return store_begin(store, error) &&
                   store_end(store, store_files(store, json_get(snapshot, "files"), stored, error),
                             error)
               ? new_tree(snapshot, stored)
               : NULL;
}

Json *tree_load(Store *store, const Json *tree, const Json *only, GError **error)
{
    g_autoptr(Json) files = json_object_new_object();
    json_object_object_foreach (json_get(tree, "files"), name, entry) {
        if (only && !paths_cover(only, name)) {
            continue;
        }
        if (json_text(entry, "link")) {
            json_set(files, name, json_object_get(entry));
            continue;
        }
        g_autoptr(GBytes) contents = store_get_blob(store, json_text(entry, "hash"), error);
        if (!contents) {
            return NULL;
        }
        json_set(files, name, snapshot_encode(contents, json_flag(entry, "executable")));
    }
    return new_tree(tree, files);
}

static void take_files(Json *files, const Json *tree, const Json *editable, bool covered)
{
    json_object_object_foreach (json_get(tree, "files"), name, entry) {
        if (paths_cover(editable, name) == covered) {
            json_set(files, name, json_object_get(entry));
        }
    }
}

Json *tree_overlay(const Json *base, const Json *changed, const Json *editable)
{
    g_autoptr(Json) files = json_object_new_object();
    take_files(files, base, editable, false);
    take_files(files, changed, editable, true);
    return new_tree(base, files);
}
