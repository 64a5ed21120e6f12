/* How far each variant is from what its device was measured to do. */
#ifndef WARPTREND_ANALYSIS_ROOFLINE_H
#define WARPTREND_ANALYSIS_ROOFLINE_H

#include "analysis/readings.h"

/* `ceilings` are the latest results of the ceiling_benchmarks. An item for each platform. */
Json *roofline_study(const GPtrArray *readings, const Json *ceilings);

#endif
