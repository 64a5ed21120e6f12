#include "harness/gpu_calls.h"

#include "harness/gpu.h"
#include "harness/language.h"
#include "harness/stream_gate.h"
#include "probe/capture.h"

#include <inttypes.h>

static bool call_variant(Subject *subject, Iteration *iteration, Outcome *outcome)
{
    iteration->called = probe_now();
    language->call(subject, 1);
    iteration->returned = probe_now();
    return case_succeeded(&subject->c, outcome);
}

static bool warm_cache(Subject *subject, int set, Iteration *iteration, Outcome *outcome)
{
    Iteration untimed = {0};
    const bool called = call_variant(subject, &untimed, outcome);
    iteration->warming_called = untimed.called;
    iteration->warming_returned = untimed.returned;
    if (!called || !gpu_finish(outcome) || !gpu_load(subject, set, true, outcome)) {
        return false;
    }
    language->ready(subject, set);
    return true;
}

/* With a warm cache the sweep is empty, and only shows attribution which stream is run->stream. */
static bool prepare_cache(Subject *subject, int set, CallKind kind, Iteration *iteration,
                          Outcome *outcome)
{
    const bool is_cold = gpu.flush_size > 0;
    if (kind == CALL_CHECK) {
        return true;
    }
    if (is_cold && !gpu_succeeded(gpu.cuda->reset_persisting_l2(), outcome)) {
        return false;
    }
    return gpu_succeeded(gpu_sweep(), outcome) &&
           (is_cold || kind == CALL_LONE || warm_cache(subject, set, iteration, outcome));
}

/* The outputs are loaded again after a conversion, so that it cannot give the answer. */
static bool convert(Subject *subject, int set, Iteration *iteration, Outcome *outcome)
{
    iteration->converting_called = probe_now();
    const bool is_converted = subject_convert(subject, set, outcome);
    iteration->converting_returned = probe_now();
    return is_converted && gpu_load(subject, set, true, outcome);
}

static bool load(Subject *subject, int set, Iteration *iteration, Outcome *outcome)
{
    return gpu_load(subject, set, false, outcome) &&
           (!subject->has_converter || convert(subject, set, iteration, outcome)) &&
           gpu_finish(outcome);
}

/* The whole device is idle afterwards, so that no stream of the variant can race the loading. */
static bool prepare(Subject *subject, int set, CallKind kind, Iteration *iteration,
                    Outcome *outcome)
{
    if (!load(subject, set, iteration, outcome)) {
        return false;
    }
    language->ready(subject, set);
    return prepare_cache(subject, set, kind, iteration, outcome) && gpu_finish(outcome);
}

static bool call_between_events(Subject *subject, Iteration *iteration, Outcome *outcome)
{
    return gpu_succeeded(gpu.cuda->record_start(), outcome) &&
           call_variant(subject, iteration, outcome) &&
           gpu_succeeded(gpu.cuda->record_stop(), outcome);
}

bool gpu_iterate(Subject *subject, int set, CallKind kind, Batch *batch, Outcome *outcome)
{
    const size_t index = batch->count++;
    Iteration *iteration = &batch->iterations[index];
    *iteration = (Iteration){0};
    const bool is_timed = kind == CALL_LONE || kind == CALL_SAMPLE;
    if (!prepare(subject, set, kind, iteration, outcome) ||
        (is_timed && !stream_gate_close(iteration, outcome))) {
        return false;
    }
    const bool called = gpu.cupti ? call_variant(subject, iteration, outcome)
                                  : call_between_events(subject, iteration, outcome);
    stream_gate_open(iteration, kind == CALL_LONE);
    if (!called || !gpu_finish(outcome)) {
        return false;
    }
    batch->round_trips[index] = (double)(probe_now() - iteration->called);
    stream_gate_review(iteration);
    return gpu.cupti || gpu_succeeded(gpu.cuda->recorded_time(&batch->times[index]), outcome);
}

static bool ran_on_gpu(const Case *c, const Iteration *iteration, Outcome *outcome)
{
    if (iteration->work_count == 0) {
        return fail(outcome, OUTCOME_WRONG, "it launched no GPU work, so there is nothing to time");
    }
    /* Reading back a count or a flag is usual, and far smaller than this. */
    const uint64_t fetched = iteration->read_back - (gpu.count > 1 ? iteration->relayed : 0);
    const bool fetched_inputs = fetched >= 1024 && 2 * fetched >= c->inputs_size;
    if (fetched_inputs && iteration->uploaded > 0) {
        return fail(outcome, OUTCOME_WRONG,
                    "computed on the CPU: it copies its inputs to the host and a result back");
    }
    return true;
}

static void capture_calls(const Batch *batch)
{
    for (size_t i = 0; i < batch->count && capture_has_room("cupti"); i++) {
        const Iteration *call = &batch->iterations[i];
        capture_line("cupti",
                     "call thread=%" PRIu32 " gate_closed=%" PRIu64 " called=%" PRIu64
                     " returned=%" PRIu64,
                     probe_thread(), call->gate_closed, call->called, call->returned);
    }
}

bool gpu_collect(const Case *c, Batch *batch, Profile *profile, Outcome *outcome)
{
    const char *error = gpu.cupti ? gpu.cupti->flush(FLUSH_ALL) : NULL;
    ProbeTrace trace = probe_take();
    if (error) {
        fail(outcome, OUTCOME_DISTURBED, "%s", error);
    } else if (gpu.cupti) {
        capture_calls(batch);
        attribute_work(&trace, probe_thread(), batch->iterations, batch->count, profile, outcome);
    } else if (profile) {
        attribute_ranges(&trace, batch->iterations, batch->count, profile);
    }
    probe_trace_free(&trace);
    const bool is_timed = case_is_timed(c) && !c->why_untimed;
    for (size_t i = 0; outcome->kind == OUTCOME_OK && is_timed && i < batch->count; i++) {
        const Iteration *iteration = &batch->iterations[i];
        if (gpu.cupti && ran_on_gpu(c, iteration, outcome)) {
            batch->times[i] = (double)(iteration->gpu_end - iteration->gpu_start);
            stream_gate_review_work(iteration);
        }
        if (batch->times[i] <= 0) {
            fail(outcome, OUTCOME_DISTURBED, "the timer gave the GPU work a duration of zero");
        }
    }
    return outcome->kind == OUTCOME_OK;
}

typedef struct {
    Subject *subject;
    Outcome *outcome;
} Pass;

static bool reset_pass(void *context)
{
    const Pass *pass = context;
    return prepare(pass->subject, 0, CALL_SAMPLE, &(Iteration){0}, pass->outcome);
}

static bool call_in_pass(void *context)
{
    const Pass *pass = context;
    return call_variant(pass->subject, &(Iteration){0}, pass->outcome) && gpu_finish(pass->outcome);
}

bool gpu_count(Subject *subject, Json *reply, Outcome *outcome)
{
    if (gpu.count > 1) {
        json_set_text(reply, "problem", "they would cover only one of its GPUs");
        return true;
    }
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
