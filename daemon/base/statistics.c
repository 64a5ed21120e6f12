#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

void statistics_sort(double *values, size_t count)
{
    if (count > 1) {
        qsort(values, count, sizeof *values, compare_doubles);
    }
}

double statistics_median(double *values, size_t count)
{
    if (count == 0) {
        return NAN;
    }
    statistics_sort(values, count);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}

/* The largest k for which fewer than k heads in `tosses` has at most that probability. */
static size_t binomial_tail_rank(size_t tosses, double probability)
{
    double log_term = -(double)tosses * log(2);
    double tail = exp(log_term);
    size_t rank = 0;
    while (tail <= probability) {
        rank++;
        log_term += log((double)(tosses - rank + 1) / (double)rank);
        tail += exp(log_term);
    }
    return rank;
}

Estimate statistics_estimate(double *values, size_t count)
{
    Estimate estimate = {statistics_median(values, count), NAN, NAN};
    const size_t rank = binomial_tail_rank(count, 0.025);
    if (rank > 0) {
        estimate.low = values[rank - 1];
        estimate.high = values[count - rank];
    }
    return estimate;
}
