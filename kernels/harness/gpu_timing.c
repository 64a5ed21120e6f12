/* Times variants on the GPU, by CUPTI's records or, when asked to, by CUDA events. */
#include "analysis/statistics.h"
#include "harness/attribution.h"
#include "harness/channel.h"
#include "harness/gpu.h"
#include "harness/nvml.h"

#include <stdio.h>

enum { MAX_BATCH = 32 };

/* Records are collected, and NVML is asked, once for each batch of iterations. */
static const uint64_t batch_ns = 20000000;

/* Lets the clocks rise from idle. */
static const double warm_up_share_of_time = 0.1;

typedef struct {
    Iteration iterations[MAX_BATCH];
    double times[MAX_BATCH];
    double round_trips[MAX_BATCH];
    size_t count;
} Batch;

static bool call_variant(Subject *subject, Iteration *iteration, Outcome *outcome)
{
    iteration->called = probe_now();
    const bool called = case_call(&subject->c, subject->variant, OUTCOME_CRASHED, outcome);
    iteration->returned = probe_now();
    return called;
}

static bool warm_cache(Subject *subject, int set, Iteration *iteration, Outcome *outcome)
{
    Iteration untimed = {0};
    const bool called = call_variant(subject, &untimed, outcome);
    iteration->warming_called = untimed.called;
    iteration->warming_returned = untimed.returned;
    return called && gpu_finish(outcome) && gpu_load(subject, set, true, outcome);
}

static bool prepare_cache(Subject *subject, int set, bool may_call, Iteration *iteration,
                          Outcome *outcome)
{
    if (gpu.flush_memory) {
        return gpu_succeeded(gpu.cuda->reset_persisting_l2(), outcome) &&
               gpu_succeeded(gpu.cuda->fill(gpu.flush_memory, 0, gpu.flush_size), outcome);
    }
    return !may_call || warm_cache(subject, set, iteration, outcome);
}

/* The outputs are loaded again after a conversion, so that it cannot give the answer. */
static bool load(Subject *subject, int set, Outcome *outcome)
{
    return gpu_load(subject, set, false, outcome) &&
           (!subject->converter ||
            (subject_convert(subject, outcome) && gpu_load(subject, set, true, outcome))) &&
           gpu_finish(outcome);
}

static bool iterate(Subject *subject, int set, bool is_sample, Batch *batch, Outcome *outcome)
{
    Iteration *iteration = &batch->iterations[batch->count];
    double *time = &batch->times[batch->count++];
    *iteration = (Iteration){0};
    /* The whole device is idle first, so that no stream of the variant can race the loading. */
    if (!load(subject, set, outcome) ||
        !prepare_cache(subject, set, is_sample, iteration, outcome) || !gpu_finish(outcome)) {
        return false;
    }
    if ((!gpu.cupti && !gpu_succeeded(gpu.cuda->record_start(), outcome)) ||
        !call_variant(subject, iteration, outcome) ||
        (!gpu.cupti && !gpu_succeeded(gpu.cuda->record_stop(), outcome)) || !gpu_finish(outcome)) {
        return false;
    }
    batch->round_trips[batch->count - 1] = (double)(probe_now() - iteration->called);
    return gpu.cupti || gpu_succeeded(gpu.cuda->recorded_time(time), outcome);
}

static bool ran_on_gpu(const Case *c, const Iteration *iteration, Outcome *outcome)
{
    if (iteration->work_count == 0) {
        return fail(outcome, OUTCOME_WRONG, "it launched no GPU work, so there is nothing to time");
    }
    /* Reading back a count or a flag is usual, and far smaller than this. */
    const bool fetched_inputs =
        iteration->read_back >= 1024 && 2 * iteration->read_back >= c->inputs_size;
    if (fetched_inputs && iteration->uploaded > 0) {
        return fail(outcome, OUTCOME_WRONG,
                    "computed on the CPU: it copies its inputs to the host and a result back");
    }
    return true;
}

/* Fills in the batch's times from CUPTI's records. `profile` may be NULL. */
static bool collect(const Case *c, Batch *batch, Profile *profile, Outcome *outcome)
{
    const char *error = gpu.cupti ? gpu.cupti->flush() : NULL;
    ProbeTrace trace = probe_take();
    if (error) {
        fail(outcome, OUTCOME_DISTURBED, "%s", error);
    } else if (gpu.cupti) {
        attribute_work(&trace, probe_thread(), batch->iterations, batch->count, profile, outcome);
    } else if (profile) {
        attribute_ranges(&trace, batch->iterations, batch->count, profile);
    }
    probe_trace_free(&trace);
    for (size_t i = 0; outcome->kind == OUTCOME_OK && case_is_timed(c) && i < batch->count; i++) {
        const Iteration *iteration = &batch->iterations[i];
        if (gpu.cupti && ran_on_gpu(c, iteration, outcome)) {
            batch->times[i] = (double)(iteration->gpu_end - iteration->gpu_start);
        }
        if (batch->times[i] <= 0) {
            fail(outcome, OUTCOME_DISTURBED, "the timer gave the GPU work a duration of zero");
        }
    }
    return outcome->kind == OUTCOME_OK;
}

static bool leaves_l2_alone(Outcome *outcome)
{
    size_t size = 0;
    if (!gpu_succeeded(gpu.cuda->persisting_l2_size(&size), outcome)) {
        return false;
    }
    return !gpu.flush_memory || size <= gpu.persisting_l2_size ||
           fail(outcome, OUTCOME_WRONG,
                "data pinned in L2: it sets %zu bytes aside for persisting accesses, which defeats "
                "a cold cache; if that is meant, measure with --cache warm",
                size);
}

static bool gpu_call_once(Subject *subject, int set, bool keep, double *nanoseconds,
                          Outcome *outcome)
{
    Batch batch = {0};
    const bool called = iterate(subject, set, false, &batch, outcome) &&
                        (!keep || gpu_keep_outputs(subject, outcome)) &&
                        collect(&subject->c, &batch, NULL, outcome) && leaves_l2_alone(outcome);
    /* A lone call finds the host cold, and the gaps between its launches say nothing of it. */
    *nanoseconds =
        gpu.cupti ? fmin(batch.times[0], (double)batch.iterations[0].busy_time) : batch.times[0];
    return called;
}

/* Without a sampler the batch is a warm-up. */
static bool run_batch(Subject *subject, Batch *batch, Sampler *sampler, Profile *profile,
                      int *last_set, Outcome *outcome)
{
    const uint64_t start = monotonic_ns();
    const size_t room = MAX_SAMPLES - (sampler ? sampler->count : 0);
    batch->count = 0;
    do {
        const int set = *last_set = (*last_set + 1) % INPUT_SETS;
        if (!iterate(subject, set, true, batch, outcome) ||
            (sampler && sampler_picks(sampler, set) && !gpu_keep_outputs(subject, outcome))) {
            return false;
        }
        channel_keep_alive();
    } while (batch->count < MAX_BATCH && batch->count < room && monotonic_ns() - start < batch_ns);
    return collect(&subject->c, batch, profile, outcome);
}

/* What is known about the samples beside their times. */
typedef struct {
    double submit[MAX_SAMPLES];
    double kernel[MAX_SAMPLES];
    double round_trip[MAX_SAMPLES];
    double min_sm_mhz;
    double max_sm_mhz;
    double memory_mhz;
    bool used_side_stream;
    bool saw_processes;
    char disturbance[128];
} Conditions;

static void watch(Conditions *conditions)
{
    const GpuReading reading = nvml_read(gpu.info.uuid);
    const char *throttling = nvml_throttling(&reading, gpu.info.rated_sm_mhz);
    conditions->min_sm_mhz = fmin(conditions->min_sm_mhz, reading.sm_mhz);
    conditions->max_sm_mhz = fmax(conditions->max_sm_mhz, reading.sm_mhz);
    conditions->memory_mhz = reading.memory_mhz;
    conditions->saw_processes |= reading.processes > 0;
    if (reading.processes > 1) {
        snprintf(conditions->disturbance, sizeof conditions->disturbance,
                 "another process used the GPU during the measurement");
    } else if (throttling) {
        snprintf(conditions->disturbance, sizeof conditions->disturbance,
                 "the GPU was throttled by %s", throttling);
    }
}

static void report(Conditions *conditions, size_t count, Json *reply)
{
    Json *phases = json_add_object(reply, "phases");
    json_set_number(phases, "allocation", gpu.allocation_time);
    json_set_number(phases, "upload", gpu.upload_time);
    json_set_number(phases, "submit", statistics_median(conditions->submit, count));
    json_set_number(phases, "kernel",
                    gpu.cupti ? statistics_median(conditions->kernel, count) : NAN);
    json_set_number(phases, "readback", gpu.readback_time);
    json_set_number(phases, "round_trip", statistics_median(conditions->round_trip, count));
    Json *clocks = json_add_object(reply, "clocks");
    json_set_number(clocks, "min_sm_mhz", conditions->min_sm_mhz);
    json_set_number(clocks, "max_sm_mhz", conditions->max_sm_mhz);
    json_set_number(clocks, "memory_mhz", conditions->memory_mhz);
    if (conditions->disturbance[0]) {
        json_set_text(reply, "disturbance", conditions->disturbance);
    }
    if (conditions->used_side_stream) {
        add_note(reply, "work on a side stream is counted in the time");
    }
    if (!gpu.cupti) {
        add_note(reply,
                 "events miss work on a non-blocking stream, unless run->stream waits for it");
    }
    if (!conditions->saw_processes) {
        add_note(reply, "NVML lists no processes here, so another tenant would go unseen");
    }
}

static bool gpu_sample(Subject *subject, Sampler *sampler, Profile *profile, int *last_set,
                       Json *reply, Outcome *outcome)
{
    static Conditions conditions;
    conditions = (Conditions){.min_sm_mhz = NAN, .max_sm_mhz = NAN};
    Batch batch;
    do {
        if (!run_batch(subject, &batch, NULL, NULL, last_set, outcome)) {
            return false;
        }
    } while ((double)(monotonic_ns() - sampler->started) <
             warm_up_share_of_time * sampler->max_time);

    while (!sampler_is_done(sampler)) {
        if (!run_batch(subject, &batch, sampler, profile, last_set, outcome)) {
            return false;
        }
        watch(&conditions);
        for (size_t i = 0; i < batch.count; i++) {
            const Iteration *iteration = &batch.iterations[i];
            conditions.submit[sampler->count] = (double)(iteration->returned - iteration->called);
            conditions.kernel[sampler->count] = (double)iteration->kernel_time;
            conditions.round_trip[sampler->count] = batch.round_trips[i];
            conditions.used_side_stream |= iteration->used_side_stream;
            sampler_add(sampler, batch.times[i]);
        }
        profile->calls += batch.count;
    }
    report(&conditions, sampler->count, reply);
    return leaves_l2_alone(outcome);
}

typedef struct {
    Subject *subject;
    Outcome *outcome;
} Pass;

static bool reset_pass(void *context)
{
    const Pass *pass = context;
    return load(pass->subject, 0, pass->outcome) &&
           prepare_cache(pass->subject, 0, true, &(Iteration){0}, pass->outcome) &&
           gpu_finish(pass->outcome);
}

static bool call_in_pass(void *context)
{
    const Pass *pass = context;
    return call_variant(pass->subject, &(Iteration){0}, pass->outcome) && gpu_finish(pass->outcome);
}

bool gpu_count(Subject *subject, Json *reply, Outcome *outcome)
{
    const CuptiCollector *cupti = load_library("libwarptrend-cupti.so", "warptrend_cupti", outcome);
    if (!cupti) {
        return false;
    }
    ProbeCounters values;
    const char *problem =
        cupti->count(&(ProbeReplay){reset_pass, call_in_pass, &(Pass){subject, outcome}}, &values);
    json_set_text(reply, "problem", problem);
    if (!problem) {
        Json *counters = json_add_object(reply, "counters");
        json_set_number(counters, "l2_hit_rate", values.l2_hit_rate);
        json_set_number(counters, "dram_throughput", values.dram_throughput);
        json_set_number(counters, "achieved_occupancy", values.achieved_occupancy);
        json_set_number(counters, "sectors_per_load", values.sectors_per_load);
        json_set_number(counters, "active_threads", values.active_threads);
        json_set_number(counters, "bank_conflicts", values.bank_conflicts);
    }
    return outcome->kind == OUTCOME_OK;
}

static double gpu_impossible_time(double bytes)
{
    /* Up to an L2's worth may be read from it, or still sit in it unwritten. The margin is for
     * memory that runs above its nominal clock. */
    const double margin = 1.25;
    const double from_memory = bytes - 2 * (double)gpu.info.l2_size;
    return gpu.info.peak_bandwidth > 0 ? from_memory / (margin * gpu.info.peak_bandwidth) : 0;
}

const Device gpu_device = {
    .allocate = gpu_allocate,
    .release = gpu_release,
    .stage = gpu_stage,
    .finish = gpu_finish,
    .call_once = gpu_call_once,
    .holds = gpu_holds,
    .sample = gpu_sample,
    .impossible_time = gpu_impossible_time,
    /* Leaves room for a cold L2 against a warm one, and for clocks that have dropped. */
    .max_first_sight_ratio = 8,
};
