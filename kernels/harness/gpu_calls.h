/* Calls of a GPU variant: the state that each starts from, and the work that each launched. */
#ifndef WARPTREND_HARNESS_GPU_CALLS_H
#define WARPTREND_HARNESS_GPU_CALLS_H

#include "harness/attribution.h"
#include "harness/subject.h"

enum { MAX_BATCH = 32 };

typedef enum {
    CALL_CHECK,   /* only its outputs matter */
    CALL_LONE,    /* timed apart from the samples */
    CALL_WARM_UP, /* as a sample, but not held by the stream gate */
    CALL_SAMPLE,
} CallKind;

typedef struct {
    Iteration iterations[MAX_BATCH];
    double times[MAX_BATCH];
    double round_trips[MAX_BATCH];
    size_t count;
} Batch;

/* Calls the variant on a set of inputs, waits for it, and adds that to the batch. */
bool gpu_iterate(Subject *subject, int set, CallKind kind, Batch *batch, Outcome *outcome);

/* Fills in the batch's times from CUPTI's records. `profile` may be NULL. */
bool gpu_collect(const Case *c, Batch *batch, Profile *profile, Outcome *outcome);

#endif
