/* Runs and times variants on the host, by the monotonic clock. */
#include "base/statistics.h"
#include "harness/attribution.h"
#include "harness/elements.h"
#include "harness/language.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { GUARD_SIZE = 64, GUARD_BYTE = 0xc3, GLANCE_POINTS = 16, MAX_BATCH = 1 << 20 };

/* Long enough to hold its share of the frequent small stalls that any loop suffers, and short
 * enough that most samples see no timer tick and no other process. */
static const double usual_sample_ns = 500e3;

/* A short measurement, such as one round of a comparison, takes shorter samples. */
static const double max_share_of_time = 0.1;

/* A call this long refills the caches in a negligible part of its own time. */
static const double self_warming_ns = 20e6;

static bool cpu_allocate(Subject *subject, Outcome *outcome)
{
    (void)outcome;
    Case *c = &subject->c;
    for (size_t i = 0; i < c->buffer_count; i++) {
        Buffer *buffer = &c->buffers[i];
        char *memory = allocate_timed_buffer(buffer->size + GUARD_SIZE);
        memset(memory, element_poison(buffer->type, 0), buffer->size);
        memset(memory + buffer->size, GUARD_BYTE, GUARD_SIZE);
        buffer->memory = memory;
    }
    return true;
}

static void cpu_release(Subject *subject)
{
    for (size_t i = 0; i < subject->c.buffer_count; i++) {
        free(subject->c.buffers[i].memory);
    }
}

static bool cpu_stage(Subject *subject, Outcome *outcome)
{
    (void)subject;
    (void)outcome;
    return true;
}

static bool cpu_finish(Outcome *outcome)
{
    (void)outcome;
    return true;
}

static bool cpu_holds(const Buffer *buffer, const void *bytes, bool *is_same, Outcome *outcome)
{
    (void)outcome;
    *is_same = memcmp(buffer->memory, bytes, buffer->size) == 0;
    return true;
}

/* Copies the set's values into the buffers of one role, or poisons those that have none. */
static void reset(const Subject *subject, wt_role role, int set)
{
    const Case *c = &subject->c;
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *buffer = &c->buffers[i];
        if (buffer->role != role) {
            continue;
        }
        if (buffer_is_input(buffer)) {
            memcpy(buffer->memory, exchange_input(&subject->exchange, c, buffer, set),
                   buffer->size);
        } else {
            memset(buffer->memory, element_poison(buffer->type, set), buffer->size);
        }
    }
}

static bool load(Subject *subject, int set, Outcome *outcome)
{
    reset(subject, WT_ROLE_SCRATCH, set);
    reset(subject, WT_ROLE_INPUT, set);
    if (subject->has_converter) {
        reset(subject, WT_ROLE_INOUT, set);
    }
    return subject_convert(subject, set, outcome);
}

static void reset_outputs(const Subject *subject, int set)
{
    reset(subject, WT_ROLE_OUTPUT, set);
    reset(subject, WT_ROLE_INOUT, set);
}

static bool has_inout(const Case *c)
{
    for (size_t i = 0; i < c->buffer_count; i++) {
        if (c->buffers[i].role == WT_ROLE_INOUT) {
            return true;
        }
    }
    return false;
}

static void finish_earlier_instructions(void)
{
#if defined(__x86_64__)
    __builtin_ia32_lfence();
#elif defined(__aarch64__)
    __asm__ volatile("isb" ::: "memory");
#endif
}

/* Unfenced, the clock's own code overlaps a short call, and subtracting its cost takes too much. */
static uint64_t fenced_ns(void)
{
    finish_earlier_instructions();
    const uint64_t now = monotonic_ns();
    finish_earlier_instructions();
    return now;
}

static double time_calls(Subject *subject, size_t calls)
{
    void (*const call)(Subject *, size_t) = language->call;
    const uint64_t start = fenced_ns();
    call(subject, calls);
    return (double)(fenced_ns() - start);
}

/* Of reading the clock, and of getting to the benchmark's code and back. */
static double span_overhead(Subject *subject)
{
    static double overhead = -1;
    if (overhead < 0) {
        /* Means of a few readings, because the clock's step can be as long as reading it. */
        enum { GROUPS = 31, READINGS = 16 };
        double means[GROUPS] = {0};
        for (int i = 0; i < GROUPS * READINGS; i++) {
            means[i / READINGS] += time_calls(subject, 0) / READINGS;
        }
        overhead = statistics_median(means, GROUPS);
    }
    return overhead;
}

/* The time of one call, from `calls` of them. In-out buffers force a restore between each two. */
static double time_batch(Subject *subject, int set, size_t calls)
{
    const double shortest = 0.1; /* ns: subtracting the clock's cost must not leave zero */
    const size_t spans = has_inout(&subject->c) || subject->is_called_singly ? calls : 1;
    const double overhead = span_overhead(subject);
    double total = 0;
    for (size_t i = 0; i < spans; i++) {
        reset_outputs(subject, set);
        language->ready(subject, set);
        total += time_calls(subject, calls / spans) - overhead;
    }
    return fmax(total / (double)calls, shortest);
}

/* A few bytes from all over an output, read faster than another thread could finish writing. */
static uint64_t glance(const Buffer *buffer, const volatile uint8_t *bytes)
{
    uint64_t hash = 0;
    for (size_t point = GLANCE_POINTS; buffer->size > 0 && point > 0; point--) {
        hash = hash * 257 + bytes[(buffer->size - 1) * point / GLANCE_POINTS];
    }
    return hash;
}

static bool guard_is_intact(const Buffer *buffer)
{
    const uint8_t *guard = (const uint8_t *)buffer->memory + buffer->size;
    return guard[0] == GUARD_BYTE && memcmp(guard, guard + 1, GUARD_SIZE - 1) == 0;
}

static bool copy_outputs(const Subject *subject, const uint64_t *on_return, Outcome *outcome)
{
    const Case *c = &subject->c;
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *buffer = &c->buffers[i];
        if (!guard_is_intact(buffer)) {
            return fail(outcome, OUTCOME_WRONG, "it wrote past the end of %s", buffer->name);
        }
        if (!buffer_is_output(buffer)) {
            continue;
        }
        void *copy = exchange_output(&subject->exchange, buffer);
        memcpy(copy, buffer->memory, buffer->size);
        if (glance(buffer, copy) != on_return[i]) {
            return fail(outcome, OUTCOME_WRONG,
                        "a background thread wrote %s after the variant had returned",
                        buffer->name);
        }
    }
    return true;
}

static bool keep_outputs(Subject *subject, Outcome *outcome)
{
    const Case *c = &subject->c;
    uint64_t *on_return = allocate(c->buffer_count, sizeof *on_return);
    for (size_t i = 0; i < c->buffer_count; i++) {
        if (buffer_is_output(&c->buffers[i])) {
            on_return[i] = glance(&c->buffers[i], c->buffers[i].memory);
        }
    }
    const bool is_kept =
        language->keep(subject, outcome) && copy_outputs(subject, on_return, outcome);
    free(on_return);
    return is_kept;
}

static bool cpu_call_once(Subject *subject, int set, bool keep, double *nanoseconds,
                          Outcome *outcome)
{
    if (!load(subject, set, outcome)) {
        return false;
    }
    *nanoseconds = time_batch(subject, set, 1);
    return case_succeeded(&subject->c, outcome) && (!keep || keep_outputs(subject, outcome));
}

/* Doubles the batch until it is long enough, which also warms up. */
static size_t choose_batch(Subject *subject, int set, double target_sample_ns, double *call_ns)
{
    bool is_second_try = false;
    size_t calls = 1;
    for (;;) {
        const uint64_t start = monotonic_ns();
        *call_ns = time_batch(subject, set, calls);
        /* Restores between the calls can cost far more than the calls. */
        const double elapsed = (double)(monotonic_ns() - start);
        const bool is_long_enough = elapsed >= target_sample_ns / 2 || calls == MAX_BATCH;
        if (is_long_enough && (is_second_try || elapsed >= self_warming_ns)) {
            return (size_t)fmin(ceil((double)calls * target_sample_ns / elapsed), MAX_BATCH);
        }
        /* One interruption can make a batch look long, so it has to do so twice. */
        is_second_try = is_long_enough;
        calls *= is_long_enough ? 1 : 2;
    }
}

static bool take_sample(Subject *subject, int set, size_t calls, Sampler *sampler, Profile *profile,
                        Outcome *outcome)
{
    const bool is_picked = sampler_picks(sampler, set);
    Iteration span = {.called = probe_now()};
    const double nanoseconds = time_batch(subject, set, calls);
    if (!case_succeeded(&subject->c, outcome) || (is_picked && !keep_outputs(subject, outcome))) {
        return false;
    }
    span.returned = probe_now();
    sampler_add(sampler, nanoseconds);
    ProbeTrace trace = probe_take();
    attribute_ranges(&trace, &span, 1, profile);
    probe_trace_free(&trace);
    profile->calls += calls;
    return true;
}

static bool cpu_sample(Subject *subject, Sampler *sampler, Profile *profile, int *last_set,
                       Json *reply, Outcome *outcome)
{
    double call_ns;
    const double sample_ns = fmin(usual_sample_ns, max_share_of_time * sampler->max_time);
    const size_t calls = choose_batch(subject, INPUT_SETS - 1, sample_ns, &call_ns);
    json_set_int(reply, "batch", (int64_t)calls);
    for (int set = 0; !sampler_is_done(sampler); set = (set + 1) % INPUT_SETS) {
        const uint64_t start = monotonic_ns();
        if (!load(subject, set, outcome)) {
            return false;
        }
        *last_set = set;
        const uint64_t load_time = monotonic_ns() - start;
        if (call_ns < self_warming_ns) {
            time_batch(subject, set, 1); /* puts back in the caches what the copy pushed out */
        }
        /* A set that is slow to load stays for several samples. */
        const uint64_t loaded = monotonic_ns();
        do {
            if (!take_sample(subject, set, calls, sampler, profile, outcome)) {
                return false;
            }
        } while (monotonic_ns() - loaded < load_time && !sampler_is_done(sampler));
    }
    return true;
}

static double cpu_impossible_time(double bytes)
{
    /* Above two 64-byte loads and a store in every cycle at 5 GHz. */
    const double bytes_per_ns_and_thread = 1000;
    struct stat tasks;
    if (stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink <= 2) {
        return 0;
    }
    return bytes / bytes_per_ns_and_thread / (double)(tasks.st_nlink - 2);
}

const Device cpu_device = {
    .allocate = cpu_allocate,
    .release = cpu_release,
    .stage = cpu_stage,
    .finish = cpu_finish,
    .call_once = cpu_call_once,
    .holds = cpu_holds,
    .sample = cpu_sample,
    .impossible_time = cpu_impossible_time,
    /* Caches and branch predictors learn small inputs, which is worth up to about 8 times. */
    .max_first_sight_ratio = 16,
    .waking_ns = 2000000,
};
