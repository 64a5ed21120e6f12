/*
 * The statistics of a comparison: the median ratio of paired readings, with an interval that may be
 * looked at after every pair. docs/comparing.md gives the argument.
 */
#ifndef WARPTREND_ANALYSIS_PAIRED_H
#define WARPTREND_ANALYSIS_PAIRED_H

#include "base/statistics.h"
#include "model/status.h"

#include <stdbool.h>

/* The chance that any interval of a comparison, at any look, misses its true ratio. */
#define PAIRED_ERROR_RATE 0.01

typedef struct {
    const double *a; /* readings */
    const double *b;
    size_t count;
    double a_step; /* the last printed digit of a reading; 0 if it is exact */
    double b_step;
    size_t cases; /* that share the error rate */
} Pairs;

/* Whether all readings are above zero, as those functions need that speak of a ratio. */
bool paired_has_ratio(const Pairs *pairs);

/* For readings that may be zero or negative: B less A, against the threshold's share of A. */
Verdict paired_verdict_without_ratio(const Pairs *pairs, double threshold, double *scratch);

/* B over A. The bounds are NaN until there are enough pairs. `scratch` holds `count` values. */
Estimate paired_ratio(const Pairs *pairs, double *scratch);

/* The fewest pairs that give an interval. */
size_t paired_min_count(size_t cases);

/* Whether only the rounding of the readings keeps the verdict open, so that more would not help. */
bool paired_is_limited_by_rounding(const Pairs *pairs, double threshold, double *scratch);

/* How much the ratio of one pair varies: a standard deviation that outliers do not move. */
double paired_noise(const Pairs *pairs, double *scratch);

Verdict paired_verdict(Estimate ratio, double threshold);

#endif
