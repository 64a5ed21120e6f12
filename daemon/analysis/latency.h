/* What a larger batch gains in throughput and costs in latency, all else being equal. */
#ifndef WARPTREND_ANALYSIS_LATENCY_H
#define WARPTREND_ANALYSIS_LATENCY_H

#include "analysis/readings.h"

/* {"params", "sentence", "points", "missing"} for each set of cases that differ only in "batch". */
Json *latency_study(const GPtrArray *readings);

/* The same readings as if each call answered one batch, so that time grows with the batch as a
 * crossover expects. They borrow `results`, an empty array that this fills. */
GPtrArray *readings_of_one_batch(const GPtrArray *readings, Json *results);

/* Whole, unless it is small. */
char *throughput_text(double throughput);

#endif
