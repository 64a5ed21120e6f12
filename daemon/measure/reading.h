/* One side's own results, from rounds of fresh processes. */
#ifndef WARPTREND_MEASURE_READING_H
#define WARPTREND_MEASURE_READING_H

#include "frontends/front_end.h"

/* Whether a run that lists the measurables is also the first that counts. */
bool reading_counts_listing(const MeasureRequest *request);

/* For a side that is listed. Adds the results to its report. */
bool reading_take(Side *side, GError **error);

#endif
