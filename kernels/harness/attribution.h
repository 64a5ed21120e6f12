/*
 * Joins GPU work to the iteration, and the NVTX ranges, that launched it. Work often runs after
 * both have ended, so the join goes through the launching call and never by overlap in time.
 */
#ifndef WARPTREND_HARNESS_ATTRIBUTION_H
#define WARPTREND_HARNESS_ATTRIBUTION_H

#include "harness/profile.h"
#include "harness/support.h"

/* One call of a variant. */
typedef struct {
    uint64_t called; /* on the probe's clock */
    uint64_t returned;
    uint64_t warming_called; /* of the untimed call that warms the cache for it, or 0 */
    uint64_t warming_returned;
    uint64_t converting_called; /* the same of the conversion of its inputs */
    uint64_t converting_returned;
    uint64_t gate_closed; /* just before the stream gate's kernel was launched, or 0 */
    /* The rest is what attribution finds. */
    uint64_t gate_end;
    uint64_t gpu_start;
    uint64_t gpu_end;
    uint64_t kernel_time;
    uint64_t busy_time; /* kernels, copies and memsets, without the gaps */
    uint64_t uploaded;  /* bytes */
    uint64_t read_back;
    uint64_t relayed; /* the part of that which only passed through the host, to another GPU */
    size_t work_count;
    bool used_side_stream;
} Iteration;

/* `iterations` are in order. Work that `harness_thread` launched between them is the harness's.
 * Reorders the trace. `profile` may be NULL. */
bool attribute_work(ProbeTrace *trace, uint32_t harness_thread, Iteration *iterations, size_t count,
                    Profile *profile, Outcome *outcome);

/* For a trace without GPU records: adds the ranges that began inside the iterations. */
void attribute_ranges(const ProbeTrace *trace, const Iteration *iterations, size_t count,
                      Profile *profile);

#endif
