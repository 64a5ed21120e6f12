/* Divides a series into stretches, each at a level of its own. */
#ifndef WARPTREND_ANALYSIS_STEPS_H
#define WARPTREND_ANALYSIS_STEPS_H

#include "analysis/shift.h"

/* The stretches in order, for free(). They cover the points, of which there is at least one. */
Stretch *steps_find(const double *points, size_t count, size_t *stretch_count);

#endif
