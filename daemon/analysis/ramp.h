/* Tells a drift from the staircase that steps_find makes of it. */
#ifndef WARPTREND_ANALYSIS_RAMP_H
#define WARPTREND_ANALYSIS_RAMP_H

#include "analysis/shift.h"

/* Replaces each run of shifts that one ramp explains by a drift, and returns how many are left. */
size_t ramp_join(const LogSeries *series, Shift *shifts, size_t count);

#endif
