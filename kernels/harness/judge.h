/* The worker that makes inputs and keeps the right answers. It never runs a variant. */
#ifndef WARPTREND_HARNESS_JUDGE_H
#define WARPTREND_HARNESS_JUDGE_H

#include "harness/exchange.h"

typedef struct Prepared {
    int64_t id;
    uint64_t seed;
    uint64_t renewal;
    Case c;
    Json *manifest; /* what a benchmark in Python said of its buffers */
    Exchange exchange;
    char *expected[INPUT_SETS];   /* each laid out like the exchange's outputs */
    uint64_t answers[INPUT_SETS]; /* fingerprints of what a variant last gave for each set */
    struct Prepared *next;
} Prepared;

/* {"case", "seed", "renewal"} -> {"id", "layout", "memory"}. The renewals of a seed share their
 * first set of inputs, and no other. They are only timed, so they have no right answers. */
bool judge_prepare(Json *request, Json *reply, Outcome *outcome);

/* {"id", "set"}: checks the outputs that a timed worker left in the exchange. A wrong one may add
 * {"difference"}. */
bool judge_verify(Json *request, Json *reply, Outcome *outcome);

/* {"id"} */
bool judge_release(Json *request, Json *reply, Outcome *outcome);

#endif
