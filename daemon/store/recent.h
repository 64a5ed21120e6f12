/* What is needed to say how series have changed lately. */
#ifndef WARPTREND_STORE_RECENT_H
#define WARPTREND_STORE_RECENT_H

#include "model/regression.h"
#include "store/store.h"

/* The latest change that the detector found in the period, and that stands. */
typedef struct {
    int64_t regression; /* 0 if there is none */
    RegressionState state;
    bool is_worse;
    bool is_certain;
    double ratio; /* NaN if it is to or from zero */
    double before;
    double after;
    double noise;
} StandingChange;

typedef struct {
    int64_t id;
    bool is_higher_better;
    bool is_new;  /* nothing of it was measured before the period */
    char *branch; /* its main line, which may be NULL */
    StandingChange found;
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
