/* Results of one run that have the same names. */
#ifndef WARPTREND_MODEL_NAMESAKES_H
#define WARPTREND_MODEL_NAMESAKES_H

#include "model/run.h"

/* Refuses those that are plainly different benchmarks. Where their statuses differ it keeps those
 * of the one that prevails, so that their order decides nothing. */
bool run_settle_namesakes(Run *run, GError **error);

#endif
