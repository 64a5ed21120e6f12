/* The rows of runs, results and series, for the two files that add them: runs.c and staging.c. */
#ifndef WARPTREND_STORE_ROWS_H
#define WARPTREND_STORE_ROWS_H

#include "model/run.h"
#include "store/sql.h"

typedef struct {
    int64_t id; /* 0 if there is none */
    Status status;
    bool is_higher_better;
    bool is_tracked; /* it has a tracked result */
    bool is_new;     /* it has no result */
    bool is_pending; /* an import made it, and has not settled yet */
} Series;

/* It also finds a pending one. */
bool rows_find_series(Store *store, const SeriesKey *key, Series *series, GError **error);
bool rows_add_series(Store *store, const SeriesKey *key, bool is_pending, Series *series,
                     GError **error);

/* Whether that result settles which way is better in its series. */
bool rows_decides_direction(const Series *series, const Run *run, const Result *result);

/* Where a run and its next result go. */
typedef struct {
    int64_t run;
    int64_t result;
    int64_t position;
} Place;

/* For a run that has none yet, and for as many results as it has. */
bool rows_take_ids(Store *store, const Run *run, Place *place, GError **error);

bool rows_add_run(Store *store, const Run *run, const Place *place, int64_t job, GError **error);
bool rows_add_result(Store *store, const Run *run, const Place *place, int64_t series,
                     const Result *result, GError **error);

/* Notes when a benchmark last had a result. */
bool rows_note_time(Store *store, const char *project, const char *benchmark, int64_t time,
                    bool is_tracked, GError **error);

#endif
