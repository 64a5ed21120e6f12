/* Order statistics. Needs only libc: the harness links it too. */
#ifndef WARPTREND_BASE_STATISTICS_H
#define WARPTREND_BASE_STATISTICS_H

#include <stddef.h>

/* A median and its interval. What the samples cannot support is NaN. */
typedef struct {
    double median;
    double low;
    double high;
} Estimate;

void statistics_sort(double *values, size_t count);

/* Sorts `values`. NaN when there are none. */
double statistics_median(double *values, size_t count);

/* Sorts `values`. The interval is the sign test's at 95%, which assumes no distribution and
 * exists from 6 values on. */
Estimate statistics_estimate(double *values, size_t count);

#endif
