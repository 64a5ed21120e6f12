/* Gathers a measurement's samples, decides when there are enough, and picks the one to check. */
#ifndef WARPTREND_HARNESS_SAMPLER_H
#define WARPTREND_HARNESS_SAMPLER_H

#include "base/json.h"

enum { MAX_SAMPLES = 1000 };

typedef struct {
    double samples[MAX_SAMPLES];
    size_t count;
    uint64_t started;
    double max_time; /* ns */
    size_t next_look;
    bool is_precise;
    size_t offered;
    uint64_t random;
    int checked_set; /* the input set of the sample whose outputs are in the exchange */
} Sampler;

void sampler_start(Sampler *sampler, double max_seconds);
void sampler_add(Sampler *sampler, double nanoseconds);
bool sampler_is_done(Sampler *sampler);

/* Whether to keep the outputs of the sample just taken, in place of any kept before. In the end
 * each sample is equally likely to be the kept one, and the variant cannot know which. */
bool sampler_picks(Sampler *sampler, int set);

double sampler_median(const Sampler *sampler);
void sampler_report(const Sampler *sampler, Json *reply);

#endif
