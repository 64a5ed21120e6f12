#include "harness/stream_gate.h"

#include "harness/gpu.h"

#include <unistd.h>

/* A stall now and then is the scheduler's doing, and not the variant's. */
enum { EXCUSED_STALLS = 1, CALLS_FOR_EACH_FURTHER_STALL = 10 };

static const uint64_t base_patience_ns = 20000000;

/* Below the watchdog of a GPU that drives a display. */
static const uint64_t max_patience_ns = 1000000000;

/* The timestamps of two kernels in a row may overlap by this much. */
static const uint64_t timestamp_slack_ns = 1500;

/* Those of two GPUs come from two clocks. */
static const uint64_t slack_between_gpus_ns = 50000;

static const useconds_t trial_hold_us = 1000;

static struct State {
    bool was_called;
    uint64_t host_time; /* of the last call that was not held */
    size_t held_calls;
    size_t stalls;
    const char *refusal;
} gate;

void stream_gate_reset(void)
{
    gate = (struct State){0};
}

bool stream_gate_close(Iteration *iteration, Outcome *outcome)
{
    /* A first call may load modules, and that waits for the whole device. */
    if (!gate.was_called || gate.refusal) {
        return true;
    }
    const uint64_t patience = base_patience_ns + 2 * gate.host_time;
    iteration->gate_closed = probe_now();
    return gpu_succeeded(
        gpu.cuda->close_gate(patience < max_patience_ns ? patience : max_patience_ns), outcome);
}

void stream_gate_open(const Iteration *iteration, bool is_trial)
{
    if (iteration->gate_closed && is_trial) {
        usleep(trial_hold_us);
    }
    gpu.cuda->open_gate();
}

void stream_gate_review(const Iteration *iteration)
{
    gate.was_called = true;
    if (!iteration->gate_closed) {
        gate.host_time = iteration->returned - iteration->called;
        return;
    }
    gate.held_calls++;
    gate.stalls += gpu.cuda->gate_gave_up();
    if (gate.stalls > EXCUSED_STALLS + gate.held_calls / CALLS_FOR_EACH_FURTHER_STALL) {
        gate.refusal = "not gated: it waits for the GPU before it returns, as it does to "
                       "synchronize or to load a module, so the host's delays count in its time";
    }
}

void stream_gate_review_work(const Iteration *iteration)
{
    /* Holding only part of the work would stretch the sample by the wait. */
    const uint64_t slack = gpu.count > 1 ? slack_between_gpus_ns : timestamp_slack_ns;
    if (iteration->work_count > 0 && iteration->gpu_start + slack < iteration->gate_end) {
        gate.refusal = "not gated: it starts work on a non-blocking stream that does not wait for "
                       "run->stream, so the host's delays count in its time";
    }
}

const char *stream_gate_refusal(void)
{
    return gate.refusal;
}
