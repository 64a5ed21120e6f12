#include "harness/subject.h"

#include "base/statistics.h"
#include "harness/channel.h"
#include "harness/gpu.h"
#include "harness/language.h"

#include <unistd.h>

static const Device *device = &cpu_device;
static Subject subject;
static bool is_allocated;
static bool is_set_up;
static double last_median;

bool subject_convert(Subject *own, int set, Outcome *outcome)
{
    if (!own->has_converter) {
        return true;
    }
    if (!device->finish(outcome)) {
        return false;
    }
    const uint64_t start = monotonic_ns();
    if (!language->convert(own, set, outcome) || !device->finish(outcome)) {
        return false;
    }
    own->conversions[own->conversion_count++ % RECENT_CONVERSIONS] =
        (double)(monotonic_ns() - start);
    return true;
}

Json *subject_phases(Json *reply)
{
    Json *phases = json_get(reply, "phases");
    return phases ? phases : json_add_object(reply, "phases");
}

static void report_conversion(Json *reply)
{
    const size_t count = (size_t)wt_min((int64_t)subject.conversion_count, RECENT_CONVERSIONS);
    const double conversion = statistics_median(subject.conversions, count);
    json_set_number(subject_phases(reply), "conversion", conversion);
    if (conversion > 100 * last_median) {
        add_note(reply, "converting its inputs takes over 100 times as long as the call");
    }
}

bool subject_attach_gpu(Json *request, Json *reply, Outcome *outcome)
{
    device = &gpu_device;
    return gpu_attach(request, reply, outcome);
}

bool subject_open(Json *request, Json *reply, Outcome *outcome)
{
    (void)reply;
    subject = (Subject){0};
    if (!language->open(&subject, request, outcome) ||
        !exchange_join(&subject.exchange, &subject.c, json_get(request, "layout"), outcome)) {
        return false;
    }
    is_allocated = true;
    is_set_up = device->allocate(&subject, outcome) && language->set_up(&subject, outcome);
    return is_set_up && device->finish(outcome) && device->stage(&subject, outcome);
}

bool subject_close(Json *request, Json *reply, Outcome *outcome)
{
    (void)request;
    (void)reply;
    if (is_set_up && language->tear_down(&subject, outcome)) {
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
                        "the input %s was overwritten; if that is meant, %s", buffer->name,
                        language->how_to_overwrite);
        }
    }
    return true;
}

bool subject_check(Json *request, Json *reply, Outcome *outcome)
{
    const int set = (int)((uint64_t)json_int(request, "set") % INPUT_SETS);
    double nanoseconds = NAN;
    const bool has_run = device->call_once(&subject, set, true, &nanoseconds, outcome);
    json_set_number(reply, "nanoseconds", subject.c.why_untimed ? NAN : nanoseconds);
    return has_run && (set > 0 || inputs_are_intact(set, outcome));
}

bool subject_await_late_work(Json *request, Json *reply, Outcome *outcome)
{
    (void)request;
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
    return outcome->kind == OUTCOME_OK && language->explain(&subject, reply, outcome);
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

/* A branch predictor can halve a call on inputs that it has met once, but only a short call. */
static bool has_learnt(double first_sight, double second_sight)
{
    return first_sight > fmin(3 * second_sight + 5e3, 1.5 * second_sight + 300e3);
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
                "its declared work overstates the bytes",
                bytes / last_median);
}

static bool is_worth_timing(Json *reply, Outcome *outcome)
{
    const char *why_not = subject.c.why_untimed;
    json_set_flag(reply, "is_only_checked", why_not != NULL);
    return !why_not || fail(outcome, OUTCOME_SKIPPED, "%s", why_not);
}

/* Checks use the sets before the last, so that one is new. Sampling begins with it loaded. */
static bool time_sights(bool is_new, double *first, double *second, Outcome *outcome)
{
    return (!is_new || time_second_call(INPUT_SETS - 2, INPUT_SETS - 1, first, outcome)) &&
           device->call_once(&subject, INPUT_SETS - 1, false, second, outcome);
}

bool subject_time(Json *request, Json *reply, Outcome *outcome)
{
    static Sampler sampler;
    double first_sight = 0;
    double second_sight = 0;
    if (!is_worth_timing(reply, outcome) ||
        !time_sights(!json_flag(request, "is_again"), &first_sight, &second_sight, outcome)) {
        return false;
    }
    Profile *profile = allocate(1, sizeof *profile);
    int last_set = 0;
    sampler_start(&sampler, json_number(request, "max_time"));
    if (device->sample(&subject, &sampler, profile, &last_set, reply, outcome) &&
        inputs_are_intact(last_set, outcome) && is_worth_timing(reply, outcome)) {
        last_median = sampler_median(&sampler);
        sampler_report(&sampler, reply);
        json_set_int(reply, "last_set", last_set);
        profile_report(profile, reply);
        if (subject.has_converter) {
            report_conversion(reply);
        }
        language->report(&subject, reply, outcome);
        json_set_flag(reply, "looks_cached",
                      looks_cached(first_sight) || has_learnt(first_sight, second_sight));
        if (!looks_cached(first_sight)) {
            is_possible(outcome);
        }
    }
    profile_free(profile);
    return outcome->kind == OUTCOME_OK;
}

/* The device idled while the new sets were made. */
static bool raise_clocks(int set, Outcome *outcome)
{
    const uint64_t until = monotonic_ns() + device->waking_ns;
    double nanoseconds;
    do {
        device->call_once(&subject, set, false, &nanoseconds, outcome);
    } while (outcome->kind == OUTCOME_OK && monotonic_ns() < until);
    return outcome->kind == OUTCOME_OK;
}

/* Compiling for a new shape looks like a cache, so sets that are not alike are left alone. */
static bool take_renewal(Json *layout, bool *is_alike, Outcome *outcome)
{
    if (!language->renew(&subject, layout, is_alike, outcome) || !*is_alike) {
        return outcome->kind == OUTCOME_OK;
    }
    exchange_leave(&subject.exchange);
    return exchange_join(&subject.exchange, &subject.c, layout, outcome) &&
           device->stage(&subject, outcome);
}

bool subject_follow(Json *request, Json *reply, Outcome *outcome)
{
    enum { CALLS = 3 };
    Json *layout = json_get(request, "layout");
    bool is_alike = true;
    if ((layout && !take_renewal(layout, &is_alike, outcome)) || !is_alike || !language->follow ||
        subject.c.why_untimed || !language->follow(&subject, true, reply, outcome)) {
        return outcome->kind == OUTCOME_OK;
    }
    const int set = (int)((uint64_t)json_int(request, "set") % INPUT_SETS);
    double nanoseconds;
    for (int i = 0; i < CALLS && outcome->kind == OUTCOME_OK; i++) {
        device->call_once(&subject, set, true, &nanoseconds, outcome);
        channel_keep_alive();
    }
    return outcome->kind == OUTCOME_OK && language->follow(&subject, false, reply, outcome);
}

bool subject_time_unseen(Json *request, Json *reply, Outcome *outcome)
{
    enum { OLD_SET = 0, MIN_ADVANTAGE = 4 };
    bool is_alike = false;
    if (!take_renewal(json_get(request, "layout"), &is_alike, outcome) || !is_alike) {
        return outcome->kind == OUTCOME_OK && is_possible(outcome);
    }
    if (!raise_clocks(OLD_SET, outcome)) {
        return false;
    }
    /* The machine may have grown busy since the samples, so old inputs surround each new set. */
    double slowest_old;
    if (!time_second_call(OLD_SET, OLD_SET, &slowest_old, outcome)) {
        return false;
    }
    double fastest_new = INFINITY;
    bool learns = true;
    for (int set = OLD_SET + 1; set < INPUT_SETS; set++) {
        double on_new;
        double again;
        double on_old;
        if (!device->call_once(&subject, set, false, &on_new, outcome) ||
            !device->call_once(&subject, set, false, &again, outcome) ||
            !time_second_call(OLD_SET, OLD_SET, &on_old, outcome)) {
            return false;
        }
        fastest_new = fmin(fastest_new, on_new);
        slowest_old = fmax(slowest_old, on_old);
        learns &= has_learnt(on_new, again);
    }
    json_set_flag(reply, "looks_cached", looks_cached(fastest_new));
    json_set_flag(reply, "learns", learns);
    json_set_flag(reply, "knows_old_inputs", fastest_new > MIN_ADVANTAGE * slowest_old);
    json_set_number(reply, "slowdown", fastest_new / last_median);
    return looks_cached(fastest_new) || is_possible(outcome);
}

bool subject_count(Json *request, Json *reply, Outcome *outcome)
{
    (void)request;
    return gpu_count(&subject, reply, outcome);
}
