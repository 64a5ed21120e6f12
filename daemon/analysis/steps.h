/* Divides a series into stretches, each at a level of its own. */
#ifndef WARPTREND_ANALYSIS_STEPS_H
#define WARPTREND_ANALYSIS_STEPS_H

#include "analysis/shift.h"

/* The shifts from each stretch to the next, in order, for free(). */
Shift *steps_find(const LogSeries *series, size_t *shift_count);

#endif
