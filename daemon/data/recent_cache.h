/* Remembers each benchmark's recent change until its history changes. Sorting by it needs every
 * series' last points, and each open dashboard asks again whenever a result arrives. */
#ifndef WARPTREND_DATA_RECENT_CACHE_H
#define WARPTREND_DATA_RECENT_CACHE_H

#include "data/recent.h"

typedef struct RecentCache RecentCache;

RecentCache *recent_cache_new(void);
void recent_cache_free(RecentCache *cache);

/* Forgets what the store has outdated since. Both may be called from any thread. */
bool recent_cache_update(RecentCache *cache, Store *store, GError **error);
bool recent_cache_get(RecentCache *cache, Store *store, int64_t benchmark, int64_t since,
                      BenchmarkChange *change, GError **error);

#endif
