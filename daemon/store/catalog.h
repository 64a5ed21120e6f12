/* The benchmarks, the feed of changes, and facts about the whole store. */
#ifndef WARPTREND_STORE_CATALOG_H
#define WARPTREND_STORE_CATALOG_H

#include "store/store.h"

/* NULL and false match everything. `text` is a part of the name, in any case. */
typedef struct {
    const char *project;
    const char *device;
    const char *text;
    bool only_failing;
} BenchmarkFilter;

/* By project and name, each with the "recent" values of one that is "slower", or else of its first
 * series. */
Json *store_list_benchmarks(Store *store, const BenchmarkFilter *filter, Page page, GError **error);

/* By name: [{"project", "benchmarks", "series", "failing", "devices", "last_time"}] */
Json *store_list_projects(Store *store, GError **error);

/* The devices that results are stored under, by name: [{"name", "benchmarks", "projects"}].
 * `project` may be NULL. */
Json *store_list_measured_devices(Store *store, const char *project, GError **error);

/* {"benchmarks", "series", "failing", "projects", "last_time", "change": the feed's last id} */
Json *store_get_totals(Store *store, GError **error);

/* In the order of their commits: {"id", "kind", "subject"}, and "state" for a job or a regression.
 */
Json *store_list_changes(Store *store, const char *kinds, Page page, GError **error);
bool store_last_change(Store *store, int64_t *id, GError **error);

/* A setting that was never set reads as false. */
bool store_set_flag(Store *store, const char *name, GError **error);
bool store_get_flag(Store *store, const char *name, bool *is_set, GError **error);

#endif
