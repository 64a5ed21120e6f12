#include "service/retention.h"

#include "host/job_user.h"
#include "host/sweep.h"
#include "store/removal.h"
#include "store/site.h"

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
    static const char *const kinds[] = {
        "cache/objects", "cache/libraries", "traces", "checkpoints", "blobs", "work", NULL};
    const Sweep sweep = {kinds, needed, expiry, retention.bytes, untouchable};
    sweep_files(queue->data_directory, &sweep);
    if (queue->files_directory) {
        g_auto(JobUserScope) scope = job_user_enter();
        sweep_files(queue->files_directory, &sweep);
    }
    return store_drop_logs(store, expiry, error) && store_drop_loose_sources(store, error);
}
