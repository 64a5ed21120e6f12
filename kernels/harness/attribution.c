#include "harness/attribution.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_HARNESS_STREAMS = 32 };

typedef struct {
    uint32_t thread;
    uint64_t time; /* of the launching call */
    bool is_internal;
    const bool *call_uploads;
    const ProbeWork *work;
    Iteration *iteration;
    uint64_t gpu_time_before; /* of all the launches that sort before this one */
} Launch;

typedef struct {
    Launch *launches; /* the variant's, and one more that holds the total */
    size_t count;
    bool *uploads; /* for each of the trace's calls, whether it launched one */
    uint32_t harness_streams[MAX_HARNESS_STREAMS];
    size_t harness_stream_count;
} Join;

static int order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_correlation(const void *left, const void *right)
{
    return order(((const ProbeCall *)left)->correlation, ((const ProbeCall *)right)->correlation);
}

static int by_thread_and_time(const void *left, const void *right)
{
    const Launch *a = left;
    const Launch *b = right;
    return a->thread != b->thread ? order(a->thread, b->thread) : order(a->time, b->time);
}

static int by_span(const void *key, const void *item)
{
    const uint64_t time = *(const uint64_t *)key;
    const Iteration *iteration = item;
    return (time > iteration->returned) - (time < iteration->called);
}

static Iteration *iteration_at(const Iteration *iterations, size_t count, uint64_t time)
{
    return bsearch(&time, iterations, count, sizeof *iterations, by_span);
}

static bool is_preparing(const Iteration *iterations, size_t count, uint64_t time)
{
    for (size_t i = 0; i < count; i++) {
        const Iteration *each = &iterations[i];
        if ((each->warming_called <= time && time <= each->warming_returned) ||
            (each->converting_called <= time && time <= each->converting_returned)) {
            return true;
        }
    }
    return false;
}

static bool is_harness_stream(const Join *join, uint32_t stream)
{
    for (size_t i = 0; i < join->harness_stream_count; i++) {
        if (join->harness_streams[i] == stream) {
            return true;
        }
    }
    return false;
}

static void add_harness_work(Join *join, const ProbeCall *call, const ProbeWork *work,
                             Iteration *iterations, size_t count)
{
    if (!is_harness_stream(join, work->stream) &&
        join->harness_stream_count < MAX_HARNESS_STREAMS) {
        join->harness_streams[join->harness_stream_count++] = work->stream;
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t closed = iterations[i].gate_closed;
        if (closed && closed <= call->start && call->start < iterations[i].called) {
            iterations[i].gate_end = work->end;
        }
    }
}

static bool find_launches(Join *join, const ProbeTrace *trace, uint32_t harness_thread,
                          Iteration *iterations, size_t count, Outcome *outcome)
{
    for (size_t i = 0; i < trace->work_count; i++) {
        const ProbeWork *work = &trace->work[i];
        const ProbeCall key = {.correlation = work->correlation};
        const ProbeCall *call = trace->call_count ? bsearch(&key, trace->calls, trace->call_count,
                                                            sizeof key, by_correlation)
                                                  : NULL;
        if (!call || call->start == 0) {
            return fail(outcome, OUTCOME_DISTURBED,
                        "CUPTI reported GPU work without the time of the call that launched it");
        }
        Iteration *iteration = iteration_at(iterations, count, call->start);
        if (iteration) {
            bool *uploads = &join->uploads[call - trace->calls];
            *uploads |= work->kind == WORK_UPLOAD && !work->in_graph;
            join->launches[join->count++] = (Launch){
                .thread = call->thread,
                .time = call->start,
                .is_internal = call->is_internal,
                .call_uploads = uploads,
                .work = work,
                .iteration = iteration,
            };
        } else if (call->is_internal || is_preparing(iterations, count, call->start)) {
            continue;
        } else if (call->thread != harness_thread) {
            return fail(outcome, OUTCOME_WRONG,
                        "a background thread launched GPU work after the variant had returned");
        } else {
            add_harness_work(join, call, work, iterations, count);
        }
    }
    return true;
}

static bool add_to_iteration(const Join *join, const Launch *launch, Outcome *outcome)
{
    const ProbeWork *work = launch->work;
    Iteration *iteration = launch->iteration;
    if (work->start == 0 || work->end < work->start) {
        return fail(outcome, OUTCOME_DISTURBED, "CUPTI gave GPU work zero or reversed timestamps");
    }
    if (iteration->work_count++ == 0 || work->start < iteration->gpu_start) {
        iteration->gpu_start = work->start;
    }
    if (work->end > iteration->gpu_end) {
        iteration->gpu_end = work->end;
    }
    iteration->busy_time += work->end - work->start;
    iteration->kernel_time += work->kind == WORK_KERNEL ? work->end - work->start : 0;
    iteration->uploaded += work->kind == WORK_UPLOAD ? work->bytes : 0;
    iteration->read_back += work->kind == WORK_READBACK ? work->bytes : 0;
    /* Without peer access, one call copies to the host and from there to the other GPU. */
    iteration->relayed += work->kind == WORK_READBACK && *launch->call_uploads ? work->bytes : 0;
    /* The driver has streams of its own, for graphs and for its own kernels. */
    iteration->used_side_stream |=
        !work->in_graph && !launch->is_internal && !is_harness_stream(join, work->stream);
    return true;
}

static uint64_t gpu_time_before(const Join *join, uint32_t thread, uint64_t time)
{
    const Launch key = {.thread = thread, .time = time};
    size_t low = 0;
    size_t high = join->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (by_thread_and_time(&join->launches[middle], &key) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return join->launches[low].gpu_time_before;
}

static void add_ranges(const Join *join, const ProbeTrace *trace, const Iteration *iterations,
                       size_t count, Profile *profile)
{
    for (size_t i = 0; i < trace->range_count; i++) {
        const ProbeRange *range = &trace->ranges[i];
        if (range->end < range->start || !iteration_at(iterations, count, range->start)) {
            continue;
        }
        const double gpu_time = join ? (double)(gpu_time_before(join, range->thread, range->end) -
                                                gpu_time_before(join, range->thread, range->start))
                                     : NAN;
        profile_add_range(profile, range, gpu_time);
    }
    profile->ranges.is_incomplete |= trace->lost_ranges > 0;
}

void attribute_ranges(const ProbeTrace *trace, const Iteration *iterations, size_t count,
                      Profile *profile)
{
    add_ranges(NULL, trace, iterations, count, profile);
}

bool attribute_work(ProbeTrace *trace, uint32_t harness_thread, Iteration *iterations, size_t count,
                    Profile *profile, Outcome *outcome)
{
    if (trace->lost_gpu_records > 0) {
        return fail(outcome, OUTCOME_DISTURBED, "CUPTI dropped %llu records",
                    (unsigned long long)trace->lost_gpu_records);
    }
    if (trace->call_count > 1) {
        qsort(trace->calls, trace->call_count, sizeof *trace->calls, by_correlation);
    }
    Join join = {
        .launches = allocate(trace->work_count + 1, sizeof(Launch)),
        .uploads = allocate(trace->call_count + 1, sizeof(bool)),
    };
    bool joined = find_launches(&join, trace, harness_thread, iterations, count, outcome);
    qsort(join.launches, join.count, sizeof(Launch), by_thread_and_time);
    for (size_t i = 0; joined && i < join.count; i++) {
        const Launch *launch = &join.launches[i];
        joined = add_to_iteration(&join, launch, outcome);
        join.launches[i + 1].gpu_time_before =
            launch->gpu_time_before + (launch->work->end - launch->work->start);
        if (joined && profile && launch->work->kind == WORK_KERNEL) {
            profile_add_kernel(profile, launch->work);
        }
    }
    if (joined && profile) {
        add_ranges(&join, trace, iterations, count, profile);
    }
    free(join.launches);
    free(join.uploads);
    return joined;
}
