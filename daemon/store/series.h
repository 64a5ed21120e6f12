/* Series and their points. A NULL or a 0 in a filter matches everything. */
#ifndef WARPTREND_STORE_SERIES_H
#define WARPTREND_STORE_SERIES_H

#include "store/store.h"

/* Of the runs that results are from. `commit` is a prefix. */
typedef struct {
    const char *branch;
    const char *commit;
    int64_t since;
    int64_t until;
} RunFilter;

typedef struct {
    const char *project;
    const char *benchmark;
    const char *variant;
    const char *device;
    const char *metric;
    const char *method;
    const char *params; /* as in a SeriesKey, that it must have, among others */
    RunFilter runs;
} SeriesFilter;

typedef struct {
    RunFilter runs;
    bool with_tracked;
    bool with_trials;
    int64_t first; /* results of any series, between whose places in the order the points lie */
    int64_t last;
    int64_t max_points; /* to thin the whole series to, keeping its extremes and failures */
} PointFilter;

Json *store_list_series(Store *store, const SeriesFilter *filter, Page page, GError **error);
Json *store_get_series(Store *store, int64_t id, GError **error);

/* Sets the status by which the overview counts it, from its latest result. 0 is every series. */
bool store_refresh_status(Store *store, int64_t series, GError **error);

/* The same for the failing series of the benchmarks that a run has results of. With 0, of those
 * that the pending import starts to track. */
bool store_refresh_failing(Store *store, int64_t run, GError **error);

/* Counts a benchmark's devices and its last time anew. With NULL for both names, every one's. */
bool store_recount_benchmark(Store *store, const char *project, const char *benchmark,
                             GError **error);

/* Gives `kept` all that belongs to `gone`, which is deleted. */
bool store_join_series(Store *store, int64_t kept, int64_t gone, GError **error);

/* For printing only: its items are text already. */
Json *store_list_points(Store *store, int64_t series, const PointFilter *filter, Page page,
                        GError **error);

/* The tracked and included point before a result, on its branch, as a list of one or none. */
Json *store_find_previous_point(Store *store, int64_t result, GError **error);

/* Where its environment changed: [{"result", "time", "before", "after"}], the latest 1,000 points'.
 */
Json *store_list_environments(Store *store, int64_t series, const char *branch, GError **error);

/* Its last values that are ok and included, oldest first, as doubles. */
GArray *store_list_recent_values(Store *store, int64_t series, int64_t count, GError **error);

/* {"series", "runs", "results"} */
Json *store_count_rows(Store *store, GError **error);

#endif
