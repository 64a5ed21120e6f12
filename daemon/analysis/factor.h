/* How one commit's value on a new set-up stands to its value on an old one that is gone. */
#ifndef WARPTREND_ANALYSIS_FACTOR_H
#define WARPTREND_ANALYSIS_FACTOR_H

#include "base/statistics.h"

enum { FACTOR_MOST_READINGS = 5 };

/* Each side has one to FACTOR_MOST_READINGS, and the new one several. */
typedef struct {
    double old[FACTOR_MOST_READINGS]; /* each from another night */
    size_t old_count;
    double new[FACTOR_MOST_READINGS]; /* all from one night */
    size_t new_count;
    double noise;  /* from night to night on the old set-up, as a fraction; NaN if not known */
    size_t nights; /* that gave this noise */
    double step;   /* the last printed digit of a reading; 0 if it is exact */
} Crossing;

typedef struct {
    double old_value;
    double new_value;
    Estimate factor; /* the new over the old, with a 95% interval; NaN unless all are above zero */
} Factor;

Factor factor_estimate(Crossing crossing);

#endif
