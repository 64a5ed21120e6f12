/* Hardware counters, through CUPTI's range profiler. Each function answers NULL or an error. */
#ifndef WARPTREND_PROBE_CUPTI_COUNTERS_H
#define WARPTREND_PROBE_CUPTI_COUNTERS_H

#include "probe/probe.h"

const char *cupti_count(const ProbeReplay *replay, ProbeCounters *counters);

/* Whether CUPTI's host library knows our metrics on that chip. It needs no GPU. */
const char *cupti_check_metrics(const char *chip);

#endif
