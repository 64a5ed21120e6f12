/* Tells a drift from the staircase that steps_find makes of it. Points are logarithms. */
#ifndef WARPTREND_ANALYSIS_RAMP_H
#define WARPTREND_ANALYSIS_RAMP_H

#include "analysis/shift.h"

/* Level until `slope.start`, straight from there to `slope.end`, and level again. */
typedef struct {
    Stretch slope;
    double before;
    double after;
    double noise;
} Ramp;

/* Whether one ramp explains two or more neighbouring stretches clearly better than their levels. */
bool ramp_fit(const double *points, const Stretch *stretches, size_t stretch_count, Ramp *ramp);

#endif
