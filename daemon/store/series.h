/* Series and their points. A NULL in a filter matches everything. */
#ifndef WARPTREND_STORE_SERIES_H
#define WARPTREND_STORE_SERIES_H

#include "store/store.h"

typedef struct {
    const char *project;
    const char *benchmark;
    const char *variant;
    const char *device;
} SeriesFilter;

typedef struct {
    const char *branch;
    bool with_tracked;
    bool with_trials;
} PointFilter;

Json *store_list_series(Store *store, const SeriesFilter *filter, Page page, GError **error);
Json *store_get_series(Store *store, int64_t id, GError **error);
Json *store_list_points(Store *store, int64_t series, const PointFilter *filter, Page page,
                        GError **error);

/* A line for each benchmark, as the overview shows it. */
Json *store_list_benchmarks(Store *store, GError **error);

/* {"series", "runs", "results"} */
Json *store_count_rows(Store *store, GError **error);

#endif
