/*
 * The one comparison, from which every verdict comes: two sides, run alternately in fresh processes
 * until each case is decided or the time is up. docs/comparing.md describes it.
 */
#ifndef WARPTREND_MEASURE_COMPARISON_H
#define WARPTREND_MEASURE_COMPARISON_H

#include "frontends/front_end.h"

/* For sides that are listed. */
bool comparison_run(Side sides[SIDES], MeasureReport *report, GError **error);

/* Once they are closed, also if one has failed. */
void comparison_describe_builds(MeasureReport *report);

#endif
