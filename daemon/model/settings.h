/* How to measure, whatever is measured. docs/commands.md describes each as an option. */
#ifndef WARPTREND_MODEL_SETTINGS_H
#define WARPTREND_MODEL_SETTINGS_H

#include "base/base.h"

/* Its members are borrowed. */
typedef struct {
    const char *project;
    Json *params;         /* for each axis, a list of values in place of its own; may be NULL */
    const Json *gpu_pool; /* names the devices that may join the job's GPU; NULL for any */
    const char *timer;
    const char *cache;
    const char *python; /* the interpreter; NULL for this machine's default */
    int64_t seed;
    double timeout; /* in seconds; NaN for the front end's own */
    double wait;
    bool allows_busy;
    bool reads_counters;
    bool sanitizes;
    bool may_take_gpu;         /* from the CPU, when a command uses one */
    bool may_take_cpu;         /* from a GPU, for what has only CPU variants */
    bool counts_conversion;    /* of its inputs' layout, as part of a variant's time */
    bool refuses_fixed_inputs; /* on which a cached answer cannot be told from work */
    bool pairs_models; /* a KernelBench file stands for its ModelNew, or else for its Model */
} Settings;

#endif
