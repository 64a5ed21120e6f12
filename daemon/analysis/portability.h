/* Which variant to ship where, and what its layout or its generality costs. */
#ifndef WARPTREND_ANALYSIS_PORTABILITY_H
#define WARPTREND_ANALYSIS_PORTABILITY_H

#include "analysis/readings.h"

/* {"cells", "variants", "trade_offs", "dispatch"} */
Json *portability_study(const GPtrArray *readings);

/* The fastest of a cell, if it leads every other by more than the noise. */
const Reading *portability_winner(const GPtrArray *cell);

/* Adds "conversions" and "twins". */
void layout_study(const GPtrArray *readings, Json *study);

#endif
