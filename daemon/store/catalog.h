/* The benchmarks, the feed of changes, and facts about the whole store. */
#ifndef WARPTREND_STORE_CATALOG_H
#define WARPTREND_STORE_CATALOG_H

#include "store/store.h"

/* NULL and false match everything. The name must have every word of `text`. */
typedef struct {
    const char *project;
    const char *device;
    const char *text;
    bool only_failing;
} BenchmarkFilter;

typedef struct {
    int64_t id;
    int64_t last_time;
    bool is_failing;
} BenchmarkKey;

/* Of BenchmarkKey, by project and name, after the benchmark with that id. A `limit` of -1 is none.
 */
GArray *store_list_benchmarks(Store *store, const BenchmarkFilter *filter, int64_t after,
                              int64_t limit, GError **error);

/* Appends it to `items`, unless it is gone, with the "recent" values of the series `shown`. For 0,
 * that is one with an open regression, or else its first. */
bool store_show_benchmark(Store *store, int64_t id, int64_t shown, Json *items, GError **error);

/* By name: [{"project", "benchmarks", "series", "failing", "devices", "last_time"}] */
Json *store_list_projects(Store *store, GError **error);

/* The devices that results are stored under, by name: [{"name", "benchmarks", "projects"}].
 * `project` may be NULL. */
Json *store_list_measured_devices(Store *store, const char *project, GError **error);

/* {"benchmarks", "series", "failing", "last_time"} of a project, or of all for NULL; and of the
 * whole store, {"projects", "change": the feed's last id}. */
Json *store_get_totals(Store *store, const char *project, GError **error);

/* In the order of their commits: {"id", "kind", "subject"}, and "state" for a job or a regression.
 */
Json *store_list_changes(Store *store, const char *kinds, Page page, GError **error);
bool store_last_change(Store *store, int64_t *id, GError **error);

/* A setting that was never set reads as false. */
bool store_set_flag(Store *store, const char *name, GError **error);
bool store_get_flag(Store *store, const char *name, bool *is_set, GError **error);

#endif
