/* What has become of a series, and of a benchmark, in a period that ends with the newest result. */
#ifndef WARPTREND_DATA_RECENT_H
#define WARPTREND_DATA_RECENT_H

#include "analysis/level_change.h"
#include "store/recent.h"

typedef enum { MOVED_SLOWER, MOVED_NOT, MOVED_FASTER } Direction;

typedef struct {
    int64_t series; /* 0 if there is no change to tell of */
    LevelChange level;
    Direction direction;
    int64_t regression; /* that the detector has for it, or 0 */
    RegressionState state;
} SeriesChange;

typedef struct {
    SeriesChange worst;
    int64_t slower; /* series */
} BenchmarkChange;

/* A period starts on the hour, so that what was worked out for it holds while results arrive. */
bool recent_find_start(Store *store, int64_t days, int64_t *since, GError **error);

/* Adds "change" and "main_line" to a series' document. */
bool recent_describe_series(Store *store, Json *series, int64_t since, GError **error);

/* Its last values on its main line. */
Json *recent_list_values(Store *store, int64_t series, int64_t since, GError **error);

bool recent_measure_benchmark(Store *store, int64_t benchmark, int64_t since,
                              BenchmarkChange *change, GError **error);

/* For sorting: the worst first, and no change last. */
int series_change_compare(const SeriesChange *a, const SeriesChange *b);

/* NULL for no change. */
Json *series_change_to_json(const SeriesChange *change);

#endif
