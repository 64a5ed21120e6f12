/*
 * The one comparison, from which every verdict comes: two sides, run alternately in fresh processes
 * until each case is decided or the time is up. docs/comparing.md describes it and its report.
 */
#ifndef WARPTREND_MEASURE_COMPARISON_H
#define WARPTREND_MEASURE_COMPARISON_H

#include "measure/side.h"

/* The request's "threshold", and the fields of measuring_fields; "max_time" is for all of it. */
extern const Field comparing_fields[];

typedef struct {
    bool may_rename;       /* as in pairing_match */
    bool stops_at_failure; /* of any case */
    bool uses_all_time;    /* even on cases that are decided */
    size_t min_rounds;     /* before a case may be decided, for a narrower interval */
    double threshold;      /* if not 0, in place of the request's */
    int64_t deadline;      /* if not 0, on the monotonic clock */
} ComparisonRules;

/* Takes the device's lock, and stores each side's readings as a trial run. Answers the report. */
Json *comparison_run(Job *job, Side *a, Side *b, const ComparisonRules *rules, GError **error);

/* Gives the job the CPU if the request names no device, and the side has only CPU variants. */
void comparison_choose_device(Job *job, const Side *side);

#endif
