#include "service/retention.h"

#include "base/files.h"
#include "host/job_user.h"
#include "store/removal.h"
#include "store/site.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    char *path;
    int64_t time;
    double bytes;
} Item;

static void item_clear(void *item)
{
    g_free(((Item *)item)->path);
}

static int newest_first(const void *left, const void *right)
{
    const int64_t a = ((const Item *)left)->time;
    const int64_t b = ((const Item *)right)->time;
    return (a < b) - (a > b);
}

static void add_items(GArray *items, const char *root, const char *kind, GHashTable *needed)
{
    g_autofree char *directory = g_build_filename(root, kind, NULL);
    g_auto(GStrv) names = list_directory(directory, NULL);
    for (char **name = names; name && *name; name++) {
        g_autoptr(GFile) file = g_file_new_build_filename(directory, *name, NULL);
        struct stat status;
        guint64 bytes = 0;
        if (!g_hash_table_contains(needed, *name) && lstat(g_file_peek_path(file), &status) == 0) {
            g_file_measure_disk_usage(file, G_FILE_MEASURE_NONE, NULL, NULL, NULL, &bytes, NULL,
                                      NULL, NULL);
            const Item item = {g_file_get_path(file), (int64_t)status.st_mtime * G_USEC_PER_SEC,
                               (double)bytes};
            g_array_append_val(items, item);
        }
    }
}

/* What was written or used before `untouchable` is no running job's. */
static void sweep(const char *root, GHashTable *needed, int64_t expiry, double room,
                  int64_t untouchable)
{
    static const char *const kinds[] = {"cache/objects", "cache/libraries", "traces",
                                        "checkpoints"};
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(Item));
    g_array_set_clear_func(items, item_clear);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        add_items(items, root, kinds[i], needed);
    }
    g_array_sort(items, newest_first);
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        room -= item->bytes;
        if ((item->time < expiry || room < 0) && item->time < untouchable) {
            /* Half a build must not be taken for a whole one. */
            g_autofree char *doomed = g_strconcat(item->path, ".removed", NULL);
            remove_tree(rename(item->path, doomed) == 0 ? doomed : item->path);
        }
    }
}

bool retention_apply(const Queue *queue, Store *store, Retention retention, GError **error)
{
    const int64_t now = g_get_real_time();
    const int64_t expiry = now - (int64_t)(retention.days * (double)G_TIME_SPAN_DAY);
    int64_t oldest;
    g_autoptr(Json) builds = store_find_oldest_unfinished(store, &oldest, error)
                                 ? store_list_needed_builds(store, error)
                                 : NULL;
    if (!builds) {
        return false;
    }
    const int64_t untouchable = (oldest ? MIN(oldest, now) : now) - G_TIME_SPAN_MINUTE;
    g_autoptr(GHashTable) needed = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_EACH (build, builds) {
        g_hash_table_add(needed, (void *)json_text(build, "directory"));
    }
    sweep(queue->data_directory, needed, expiry, retention.bytes, untouchable);
    if (queue->files_directory) {
        g_auto(JobUserScope) scope = job_user_enter();
        sweep(queue->files_directory, needed, expiry, retention.bytes, untouchable);
    }
    return store_drop_logs(store, expiry, error) && store_drop_loose_sources(store, error);
}
