#include "data/recent_cache.h"

#include "store/catalog.h"
#include "store/recent.h"

enum { PERIODS = 4, MOST_CHANGES_FOLLOWED = 2000 };

/* Counted, so that a thread can measure for one without the lock. If it is forgotten meanwhile,
 * what was measured goes with it. */
typedef struct {
    int64_t benchmark;
    int64_t starts[PERIODS];
    BenchmarkChange changes[PERIODS];
    size_t stored;
} Entry;

struct RecentCache {
    GMutex lock;
    GHashTable *entries; /* by benchmark */
    int64_t seen;        /* of the feed of changes */
};

RecentCache *recent_cache_new(void)
{
    RecentCache *cache = g_new0(RecentCache, 1);
    g_mutex_init(&cache->lock);
    cache->entries =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_atomic_rc_box_release);
    return cache;
}

void recent_cache_free(RecentCache *cache)
{
    g_hash_table_unref(cache->entries);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

bool recent_cache_update(RecentCache *cache, Store *store, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    int64_t last;
    if (!store_last_change(store, &last, error)) {
        return false;
    }
    bool is_all = last - cache->seen > MOST_CHANGES_FOLLOWED || last < cache->seen;
    if (!is_all && g_hash_table_size(cache->entries) > 0) {
        g_autoptr(GArray) touched =
            store_list_touched_benchmarks(store, cache->seen, last, &is_all, error);
        if (!touched) {
            return false;
        }
        for (guint i = 0; i < touched->len; i++) {
            g_hash_table_remove(cache->entries, &g_array_index(touched, int64_t, i));
        }
    }
    if (is_all) {
        g_hash_table_remove_all(cache->entries);
    }
    cache->seen = last;
    return true;
}

static Entry *find_entry(RecentCache *cache, int64_t benchmark)
{
    Entry *entry = g_hash_table_lookup(cache->entries, &benchmark);
    if (!entry) {
        entry = g_atomic_rc_box_new0(Entry);
        entry->benchmark = benchmark;
        g_hash_table_insert(cache->entries, &entry->benchmark, entry);
    }
    return entry;
}

static bool recall(const Entry *entry, int64_t since, BenchmarkChange *change)
{
    for (size_t i = 0; i < MIN(entry->stored, PERIODS); i++) {
        if (entry->starts[i] == since) {
            *change = entry->changes[i];
            return true;
        }
    }
    return false;
}

bool recent_cache_get(RecentCache *cache, Store *store, int64_t benchmark, int64_t since,
                      BenchmarkChange *change, GError **error)
{
    g_mutex_lock(&cache->lock);
    Entry *entry = g_atomic_rc_box_acquire(find_entry(cache, benchmark));
    bool is_known = recall(entry, since, change);
    g_mutex_unlock(&cache->lock);

    if (!is_known && recent_measure_benchmark(store, benchmark, since, change, error)) {
        is_known = true;
        g_mutex_lock(&cache->lock);
        const size_t slot = entry->stored++ % PERIODS;
        entry->starts[slot] = since;
        entry->changes[slot] = *change;
        g_mutex_unlock(&cache->lock);
    }
    g_atomic_rc_box_release(entry);
    return is_known;
}
