/* A comparison's report as it is answered and stored. docs/comparing.md describes it. */
#ifndef WARPTREND_JOBS_COMPARISON_JSON_H
#define WARPTREND_JOBS_COMPARISON_JSON_H

#include "model/measure_report.h"

/* `runs` are those that hold each side's readings, or 0. */
Json *comparison_to_json(const MeasureReport *report, const int64_t runs[SIDES]);

#endif
