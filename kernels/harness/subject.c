#include "harness/subject.h"

#include "base/statistics.h"
#include "harness/gpu.h"

#include <unistd.h>

static const Device *device = &cpu_device;
static Subject subject;
static bool is_allocated;
static bool is_set_up;
static double last_median;

static const wt_hook *variant_hook(wt_hook_kind kind)
{
    return module_find(kind, subject.variant->benchmark, subject.variant->name);
}

bool subject_convert(Subject *own, Outcome *outcome)
{
    if (!own->converter) {
        return true;
    }
    if (!device->finish(outcome)) {
        return false;
    }
    const uint64_t start = monotonic_ns();
    if (!case_call(&own->c, own->converter, OUTCOME_CRASHED, outcome) || !device->finish(outcome)) {
        return false;
    }
    own->conversions[own->conversion_count++ % RECENT_CONVERSIONS] =
        (double)(monotonic_ns() - start);
    return true;
}

static void report_conversion(Json *reply)
{
    const size_t count = (size_t)wt_min((int64_t)subject.conversion_count, RECENT_CONVERSIONS);
    Json *phases = json_get(reply, "phases");
    json_set_number(phases ? phases : json_add_object(reply, "phases"), "conversion",
                    statistics_median(subject.conversions, count));
}

bool subject_attach_gpu(Json *request, Json *reply, Outcome *outcome)
{
    device = &gpu_device;
    return gpu_attach(request, reply, outcome);
}

bool subject_open(Json *request, Json *reply, Outcome *outcome)
{
    (void)reply;
    Case *c = &subject.c;
    const char *name = json_text_or(request, "variant", "");
    if (!case_define(c, json_get(request, "case"), name, outcome)) {
        return false;
    }
    subject.variant = module_find_variant(c->benchmark->benchmark, name);
    if (!subject.variant) {
        return fail(outcome, OUTCOME_INVALID, "the build has no variant named %s", name);
    }
    if (!exchange_join(&subject.exchange, c, json_get(request, "layout"), outcome)) {
        return false;
    }
    subject.converter = variant_hook(WT_HOOK_CONVERT);
    subject.conversion_count = 0;
    is_allocated = true;
    if (!device->allocate(&subject, outcome)) {
        return false;
    }
    for (size_t i = 0; i < c->buffer_count; i++) {
        case_bind(c->args, &c->buffers[i], c->buffers[i].memory);
    }
    is_set_up = case_call(c, variant_hook(WT_HOOK_SETUP), OUTCOME_CRASHED, outcome);
    return is_set_up && device->finish(outcome) && device->stage(&subject, outcome);
}

bool subject_close(Json *request, Json *reply, Outcome *outcome)
{
    (void)request;
    (void)reply;
    if (is_set_up &&
        case_call(&subject.c, variant_hook(WT_HOOK_TEARDOWN), OUTCOME_CRASHED, outcome)) {
        device->finish(outcome);
    }
    if (is_allocated) {
        device->release(&subject);
    }
    is_set_up = is_allocated = false;
    exchange_leave(&subject.exchange);
    case_free(&subject.c);
    return outcome->kind == OUTCOME_OK;
}

static bool inputs_are_intact(int set, Outcome *outcome)
{
    const Case *c = &subject.c;
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *buffer = &c->buffers[i];
        bool is_same = true;
        if (buffer->role == WT_ROLE_INPUT &&
            !device->holds(buffer, exchange_input(&subject.exchange, c, buffer, set), &is_same,
                           outcome)) {
            return false;
        }
        if (!is_same) {
            return fail(outcome, OUTCOME_WRONG,
                        "the input %s was overwritten; if that is meant, declare it with WT_INOUT",
                        buffer->name);
        }
    }
    return true;
}

bool subject_check(Json *request, Json *reply, Outcome *outcome)
{
    (void)reply;
    const int set = (int)((uint64_t)json_int(request, "set") % INPUT_SETS);
    double nanoseconds;
    return device->call_once(&subject, set, true, &nanoseconds, outcome) &&
           (set > 0 || inputs_are_intact(set, outcome));
}

bool subject_await_late_work(Json *request, Json *reply, Outcome *outcome)
{
    (void)request;
    (void)reply;
    const Case *c = &subject.c;
    usleep(100000);
    if (!device->finish(outcome)) {
        return false;
    }
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *buffer = &c->buffers[i];
        bool is_same = true;
        if (buffer_is_output(buffer) &&
            device->holds(buffer, exchange_output(&subject.exchange, buffer), &is_same, outcome) &&
            !is_same) {
            return fail(outcome, OUTCOME_WRONG,
                        "a background thread wrote %s after the variant had returned",
                        buffer->name);
        }
    }
    return outcome->kind == OUTCOME_OK;
}

/* The first call wakes threads and warms code, so that at most the inputs are new to the second. */
static bool time_second_call(int seen_set, int set, double *nanoseconds, Outcome *outcome)
{
    return device->call_once(&subject, seen_set, false, nanoseconds, outcome) &&
           device->call_once(&subject, set, false, nanoseconds, outcome);
}

static bool looks_cached(double first_sight)
{
    const double slack = 5000; /* ns: a few dozen cache misses */
    return first_sight > device->max_first_sight_ratio * last_median + slack;
}

static bool is_possible(Outcome *outcome)
{
    /* Bytes that a call moves twice can come from a cache the second time. */
    const Case *c = &subject.c;
    const double bytes = fmin(c->bytes, (double)(c->inputs_size + c->outputs_size));
    if (isnan(c->bytes) || last_median >= device->impossible_time(bytes)) {
        return true;
    }
    return fail(outcome, OUTCOME_WRONG,
                "faster than the device's memory could deliver: %.0f GB/s; it skips work, or "
                "WT_WORK overstates the bytes",
                bytes / last_median);
}

bool subject_time(Json *request, Json *reply, Outcome *outcome)
{
    static Sampler sampler;
    double first_sight;
    /* Checks use the sets before the last. */
    if (!time_second_call(INPUT_SETS - 2, INPUT_SETS - 1, &first_sight, outcome)) {
        return false;
    }
    Profile *profile = allocate(1, sizeof *profile);
    int last_set = 0;
    sampler_start(&sampler, json_number(request, "max_time"));
    if (device->sample(&subject, &sampler, profile, &last_set, reply, outcome) &&
        inputs_are_intact(last_set, outcome)) {
        last_median = sampler_median(&sampler);
        sampler_report(&sampler, reply);
        profile_report(profile, reply);
        if (subject.converter) {
            report_conversion(reply);
        }
        json_set_text(reply, "twin", subject.c.twin);
        json_set_flag(reply, "looks_cached", looks_cached(first_sight));
        if (!looks_cached(first_sight)) {
            is_possible(outcome);
        }
    }
    profile_free(profile);
    return outcome->kind == OUTCOME_OK;
}

/* The device idled while the new sets were made, and a GPU's idle clocks are ten times slower. */
static bool raise_clocks(int set, Outcome *outcome)
{
    const uint64_t until = monotonic_ns() + 200000000;
    double nanoseconds;
    do {
        device->call_once(&subject, set, false, &nanoseconds, outcome);
    } while (outcome->kind == OUTCOME_OK && monotonic_ns() < until);
    return outcome->kind == OUTCOME_OK;
}

bool subject_time_unseen(Json *request, Json *reply, Outcome *outcome)
{
    enum { OLD_SET = 0, MIN_ADVANTAGE = 4 };
    exchange_leave(&subject.exchange);
    if (!exchange_join(&subject.exchange, &subject.c, json_get(request, "layout"), outcome) ||
        !device->stage(&subject, outcome) || !raise_clocks(OLD_SET, outcome)) {
        return false;
    }
    /* The machine may have grown busy since the samples, so old inputs surround each new set. */
    double slowest_old;
    if (!time_second_call(OLD_SET, OLD_SET, &slowest_old, outcome)) {
        return false;
    }
    double fastest_new = INFINITY;
    for (int set = OLD_SET + 1; set < INPUT_SETS; set++) {
        double on_new;
        double on_old;
        if (!device->call_once(&subject, set, false, &on_new, outcome) ||
            !time_second_call(OLD_SET, OLD_SET, &on_old, outcome)) {
            return false;
        }
        fastest_new = fmin(fastest_new, on_new);
        slowest_old = fmax(slowest_old, on_old);
    }
    json_set_flag(reply, "looks_cached", looks_cached(fastest_new));
    json_set_flag(reply, "knows_old_inputs", fastest_new > MIN_ADVANTAGE * slowest_old);
    json_set_number(reply, "slowdown", fastest_new / last_median);
    return looks_cached(fastest_new) || is_possible(outcome);
}

bool subject_count(Json *request, Json *reply, Outcome *outcome)
{
    (void)request;
    return gpu_count(&subject, reply, outcome);
}
