/* What is needed to say how series have changed lately. */
#ifndef WARPTREND_STORE_RECENT_H
#define WARPTREND_STORE_RECENT_H

#include "store/store.h"

typedef struct {
    int64_t id;
    bool is_higher_better;
    char *branch; /* its main line: a trunk, a watched branch or none, if it has one. Or NULL */
    int64_t regression; /* the latest that the detector found in the period and that stands, or 0 */
    double found_ratio; /* which that one has for it */
} RecentSeries;

/* Of RecentSeries: those of a benchmark, or if `series` is not 0 that one. */
GArray *store_list_recent_series(Store *store, int64_t benchmark, int64_t series, int64_t since,
                                 GError **error);

/* The time of the newest result, or 0. */
bool store_find_last_time(Store *store, int64_t *time, GError **error);

/* The ids of the benchmarks that have results of the runs in that stretch of the feed of changes.
 * Sets `is_more` if anything else in it could change what a series' history says. */
GArray *store_list_touched_benchmarks(Store *store, int64_t after, int64_t last, bool *is_more,
                                      GError **error);

#endif
