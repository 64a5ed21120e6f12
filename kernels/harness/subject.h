/* The timed worker's subject: one variant on one case, and the device that it runs on. */
#ifndef WARPTREND_HARNESS_SUBJECT_H
#define WARPTREND_HARNESS_SUBJECT_H

#include "harness/exchange.h"
#include "harness/profile.h"
#include "harness/sampler.h"

enum { RECENT_CONVERSIONS = 32 };

typedef struct {
    Case c;
    Exchange exchange;
    const wt_hook *variant; /* of a compiled benchmark */
    bool has_converter;
    bool is_about_to_compile; /* in its first call, and perhaps to autotune */
    bool is_called_singly;    /* with `ready` before each call, and never in batches */
    double conversions[RECENT_CONVERSIONS]; /* their times */
    size_t conversion_count;
} Subject;

/* An object of the reply, made if need be. */
Json *subject_phases(Json *reply);

/* Runs the converter, if there is one, on the inputs that were just loaded. */
bool subject_convert(Subject *subject, int set, Outcome *outcome);

typedef struct {
    /* Sets each buffer's memory, poisoned. */
    bool (*allocate)(Subject *subject, Outcome *outcome);
    void (*release)(Subject *subject);
    /* Takes in the exchange's input sets. */
    bool (*stage)(Subject *subject, Outcome *outcome);
    /* Waits for what set-up or teardown started, and reports its errors. */
    bool (*finish)(Outcome *outcome);
    /* One call on a freshly loaded set, with poisoned outputs. `keep` copies them to the exchange.
     */
    bool (*call_once)(Subject *subject, int set, bool keep, double *nanoseconds, Outcome *outcome);
    /* Whether a buffer holds these bytes now. */
    bool (*holds)(const Buffer *buffer, const void *bytes, bool *is_same, Outcome *outcome);
    /* Takes samples until there are enough. Leaves `last_set` loaded. */
    bool (*sample)(Subject *subject, Sampler *sampler, Profile *profile, int *last_set, Json *reply,
                   Outcome *outcome);
    /* A time in which the device cannot possibly move so many bytes; 0 if unknown. */
    double (*impossible_time)(double bytes);
    /* How many times slower than its median an honest variant can be on inputs it has not seen. */
    double max_first_sight_ratio;
    uint64_t waking_ns; /* of work that brings its clocks back from idle */
} Device;

extern const Device cpu_device;
extern const Device gpu_device;

/* {"timer", "cache"} and a survey's request -> {"environment"}. Until then, it is on the CPU. */
bool subject_attach_gpu(Json *request, Json *reply, Outcome *outcome);

/* {"case", "variant", "layout"} */
bool subject_open(Json *request, Json *reply, Outcome *outcome);

/* {"set"}: leaves the outputs of one call in the exchange. */
bool subject_check(Json *request, Json *reply, Outcome *outcome);

/* {"max_time", "is_again"} -> {"samples", "checked_set", "last_set", "looks_cached", ...}. Leaves
 * the outputs of one sample in the exchange. */
bool subject_time(Json *request, Json *reply, Outcome *outcome);

/* {"layout"} -> {"looks_cached", "knows_old_inputs", "learns", "slowdown"}: after "looks_cached",
 * times single calls on a renewal of the input sets. */
bool subject_time_unseen(Json *request, Json *reply, Outcome *outcome);

/* {"set", "layout"} -> {"new_path"}: where the first of three calls on a set that is new to it runs
 * code that the others do not. The layout is a renewal's, and may be left out. */
bool subject_follow(Json *request, Json *reply, Outcome *outcome);

/* After a wrong output: fails if the outputs have changed since they were copied. May add a
 * {"cause"}. */
bool subject_await_late_work(Json *request, Json *reply, Outcome *outcome);

bool subject_close(Json *request, Json *reply, Outcome *outcome);

/* On a GPU whose timer is events -> {"counters"}, or the "problem". */
bool subject_count(Json *request, Json *reply, Outcome *outcome);

#endif
