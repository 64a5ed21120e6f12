/* How many GPUs each case is worth. */
#ifndef WARPTREND_ANALYSIS_SCALING_H
#define WARPTREND_ANALYSIS_SCALING_H

#include "analysis/readings.h"

/* Whether it beats, by more than the noise, all that does its case with fewer GPUs of its model. */
bool scaling_pays(const Reading *reading, const GPtrArray *readings);

/* For each case and model that has a time on several GPUs, the fastest variant of each count, with
 * its "gpus", its "speedup" and "efficiency" against one GPU, and whether it is the one to "use".
 */
Json *scaling_study(const GPtrArray *readings);

#endif
