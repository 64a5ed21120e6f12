/* From what size a GPU beats the best CPU variant. */
#ifndef WARPTREND_ANALYSIS_CROSSOVER_H
#define WARPTREND_ANALYSIS_CROSSOVER_H

#include "analysis/readings.h"

/* The numeric param with the most values, and of those the widest range. NULL if none varies. */
const char *crossover_choose_axis(const GPtrArray *readings);

/* An item for each GPU, each setting of the other params, and each regime that was measured. */
Json *crossover_study(const GPtrArray *readings, const char *axis);

#endif
