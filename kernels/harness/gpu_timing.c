/* Times variants on the GPU, by CUPTI's records or, when asked to, by CUDA events. */
#include "base/statistics.h"
#include "harness/channel.h"
#include "harness/conditions.h"
#include "harness/gpu.h"
#include "harness/gpu_calls.h"
#include "harness/stream_gate.h"
#include "probe/capture.h"

/* Records are collected, and NVML is asked, once for each batch of iterations. */
static const uint64_t batch_ns = 20000000;

/* Lets the clocks rise from idle. */
static const double warm_up_share_of_time = 0.1;

/* The sentry's glance outlasts a time slice. Its stare outlasts several of a desktop's frames. */
static const uint64_t sentry_interval_ns = 100000000;
static const uint64_t glance_ns = 5000000;
static const uint64_t stare_ns = 60000000;

static bool leaves_l2_alone(Outcome *outcome)
{
    size_t size = 0;
    if (!gpu_succeeded(gpu.cuda->persisting_l2_size(&size), outcome)) {
        return false;
    }
    return gpu.flush_size == 0 || size <= gpu.persisting_l2_size ||
           fail(outcome, OUTCOME_WRONG,
                "data pinned in L2: it sets %zu bytes aside for persisting accesses, which defeats "
                "a cold cache; if that is meant, measure with --cache warm",
                size);
}

/* An autotuner makes more records than are kept, and saves its arguments on the host. */
static bool review(Subject *subject, Batch *batch, Outcome *outcome)
{
    const bool has_compiled = subject->is_about_to_compile;
    subject->is_about_to_compile = false;
    return has_compiled ? gpu_forget_records(outcome)
                        : gpu_collect(&subject->c, batch, NULL, outcome);
}

static bool gpu_call_once(Subject *subject, int set, bool keep, double *nanoseconds,
                          Outcome *outcome)
{
    Batch batch = {0};
    const bool called = gpu_iterate(subject, set, keep ? CALL_CHECK : CALL_LONE, &batch, outcome) &&
                        (!keep || gpu_keep_outputs(subject, outcome)) &&
                        review(subject, &batch, outcome) && leaves_l2_alone(outcome);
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
        if (!gpu_iterate(subject, set, sampler ? CALL_SAMPLE : CALL_WARM_UP, batch, outcome) ||
            (sampler && sampler_picks(sampler, set) && !gpu_keep_outputs(subject, outcome))) {
            return false;
        }
        channel_keep_alive();
    } while (batch->count < MAX_BATCH && batch->count < room && monotonic_ns() - start < batch_ns);
    return gpu_collect(&subject->c, batch, profile, outcome);
}

/* NVML tells of other people's work up to a second late, and in a container perhaps never. */
static bool post_sentry(int index, Outcome *outcome)
{
    const double tolerated = conditions_tolerated_share(index);
    double share = 0;
    if (!gpu_succeeded(gpu.cuda->foreign_share(index, glance_ns, &share), outcome) ||
        (share > tolerated &&
         !gpu_succeeded(gpu.cuda->foreign_share(index, stare_ns, &share), outcome))) {
        return false;
    }
    capture_line("nvml", "sentry foreign_share=%g", share);
    if (share > tolerated) {
        conditions_note_foreign_work(index);
    }
    return true;
}

static bool post_sentries(Outcome *outcome)
{
    for (int i = 0; i < gpu.count; i++) {
        if (!post_sentry(i, outcome)) {
            return false;
        }
    }
    return true;
}

/* What is known about the samples beside their times. */
typedef struct {
    double submit[MAX_SAMPLES];
    double kernel[MAX_SAMPLES];
    double round_trip;
    bool used_side_stream;
} Details;

/* The round trip is read here, where no gate keeps the GPU from starting at the first launch. */
static bool warm_up(Subject *subject, const Sampler *sampler, int *last_set, Details *details,
                    Outcome *outcome)
{
    Batch batch;
    do {
        if (!run_batch(subject, &batch, NULL, NULL, last_set, outcome)) {
            return false;
        }
    } while ((double)(monotonic_ns() - sampler->started) <
             warm_up_share_of_time * sampler->max_time);
    details->round_trip = statistics_median(batch.round_trips, batch.count);
    return true;
}

static void add_samples(const Batch *batch, Sampler *sampler, Details *details)
{
    for (size_t i = 0; i < batch->count; i++) {
        const Iteration *iteration = &batch->iterations[i];
        details->submit[sampler->count] = (double)(iteration->returned - iteration->called);
        /* Kernels on several GPUs overlap, and their sum would pass the whole. */
        details->kernel[sampler->count] =
            fmin((double)iteration->kernel_time, gpu.count > 1 ? batch->times[i] : INFINITY);
        details->used_side_stream |= iteration->used_side_stream;
        sampler_add(sampler, batch->times[i]);
    }
}

static void report(Details *details, size_t count, Json *reply)
{
    Json *phases = subject_phases(reply);
    json_set_number(phases, "allocation", gpu.allocation_time);
    json_set_number(phases, "upload", gpu.upload_time);
    json_set_number(phases, "submit", statistics_median(details->submit, count));
    json_set_number(phases, "kernel", gpu.cupti ? statistics_median(details->kernel, count) : NAN);
    json_set_number(phases, "readback", gpu.readback_time);
    json_set_number(phases, "round_trip", details->round_trip);
    json_set_flag(reply, "gated", !stream_gate_refusal());
    if (stream_gate_refusal()) {
        add_note(reply, stream_gate_refusal());
    }
    if (details->used_side_stream) {
        add_note(reply, "work on a side stream is counted in the time");
    }
    if (gpu.count > 1 && !gpu.are_all_peers) {
        add_note(reply, "its GPUs lack peer access, so copies between them pass through the host");
    }
    if (!gpu.cupti && gpu.count == 1) {
        add_note(reply, "events miss work on a non-blocking stream, unless it forks from "
                        "run->stream and joins it again");
    }
    conditions_report(reply);
}

static bool gpu_sample(Subject *subject, Sampler *sampler, Profile *profile, int *last_set,
                       Json *reply, Outcome *outcome)
{
    static Details details;
    details = (Details){0};
    if (!warm_up(subject, sampler, last_set, &details, outcome)) {
        return false;
    }
    conditions_begin();
    uint64_t next_sentry = monotonic_ns() + sentry_interval_ns;
    for (bool is_done = false; !is_done;) {
        const bool was_gated = !stream_gate_refusal();
        Batch batch;
        if (!run_batch(subject, &batch, sampler, profile, last_set, outcome)) {
            return false;
        }
        conditions_read(gpu.info.rated_sm_mhz);
        if (was_gated && stream_gate_refusal()) {
            /* Samples with and without the gate do not mix. */
            sampler_start(sampler, sampler->max_time / 1e9);
            profile_clear(profile);
            continue;
        }
        add_samples(&batch, sampler, &details);
        profile->calls += batch.count;
        is_done = sampler_is_done(sampler);
        if (is_done || monotonic_ns() >= next_sentry) {
            if (!post_sentries(outcome)) {
                return false;
            }
            next_sentry = monotonic_ns() + sentry_interval_ns;
        }
    }
    report(&details, sampler->count, reply);
    return leaves_l2_alone(outcome);
}

static double gpu_impossible_time(double bytes)
{
    /* Up to an L2's worth may be read from it, or still sit in it unwritten. The margin is for
     * memory that runs above its nominal clock. */
    const double margin = 1.25;
    const double from_memory = bytes / gpu.count - 2 * (double)gpu.info.l2_size;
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
    .waking_ns = 200000000, /* its idle clocks are ten times slower */
};
