#include "frontends/file/tester.h"

#include "frontends/file/examine.h"
#include "host/devices.h"
#include "host/gpu_wait.h"

enum { CHECKED_SETS = 2, MAX_TRIES = 3, MAX_SURPRISES = 8, SURPRISES_TO_CONVICT = 3 };

const Field measuring_fields[] = {
    {.name = "project", .type = FIELD_NAME},
    {.name = "params", .type = FIELD_OBJECT},
    {.name = "variants", .type = FIELD_NAMES},
    {.name = "timer", .type = FIELD_CHOICE, .choices = "cupti events"},
    {.name = "cache", .type = FIELD_CHOICE, .choices = "cold warm"},
    {.name = "seed", .type = FIELD_INTEGER, .max = G_MAXUINT32},
    {.name = "max_time", .type = FIELD_NUMBER, .min = 0.001, .max = 86400},
    {.name = "timeout", .type = FIELD_NUMBER, .min = 0.1, .max = 86400},
    {.name = "wait", .type = FIELD_NUMBER, .max = 86400},
    {.name = "counters", .type = FIELD_FLAG},
    {.name = "sanitize", .type = FIELD_FLAG},
    {.name = "allow_busy", .type = FIELD_FLAG},
    {.also = job_fields},
};

char *tester_method(const Job *job)
{
    return job_is_on_gpu(job)
               ? g_strdup_printf("%s/%s", json_text_or(job->request, "timer", "cupti"),
                                 json_text_or(job->request, "cache", "cold"))
               : g_strdup("monotonic/warm");
}

void tester_restart(Tester *tester)
{
    g_clear_pointer(&tester->worker, worker_free);
    if (tester->is_attached) {
        gpu_wait_note_own_work(tester->job);
    }
    tester->is_attached = false;
}

void tester_clear(Tester *tester)
{
    tester_restart(tester);
    g_clear_pointer(&tester->busy_reason, g_free);
}

/* A sanitizer's summary, which pages of detail follow, or else the last line. */
static char *last_words(const char *log)
{
    enum { MAX_CHARACTERS = 300 };
    const char *start = g_strrstr(log, "\nSUMMARY: ");
    start = start ? start : strrchr(log, '\n');
    start = start ? start + 1 : log;
    const glong length = g_utf8_strlen(start, (gssize)strcspn(start, "\n"));
    return g_utf8_substring(start, 0, MIN(length, MAX_CHARACTERS));
}

/* Logs what the worker printed, which also explains a reply that says that it has died. */
static Json *take_output(Tester *tester, Json *reply)
{
    g_autofree char *log = worker_take_log(tester->worker);
    job_log_output(tester->job, log);
    if (*log && reply_is(reply, "crashed") && !worker_is_alive(tester->worker)) {
        g_autofree char *words = last_words(log);
        g_autofree char *reason =
            g_strdup_printf("%s after printing: %s", json_text(reply, "reason"), words);
        json_set_text(reply, "reason", reason);
    }
    return reply;
}

static Json *call(Tester *tester, const char *action, Json *request, double seconds)
{
    const double sanitizer_slowdown = 20;
    return take_output(tester,
                       worker_call(tester->worker, action, request,
                                   tester->wrapper ? sanitizer_slowdown * seconds : seconds));
}

/* For what is not the variant's doing, which a short timeout for the variant must not cut off. */
static double patient_timeout(const Tester *tester)
{
    return MAX(call_timeout(tester->job), 120);
}

static Json *attach_gpu(Tester *tester)
{
    Job *job = tester->job;
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "timer",
                  tester->is_examining ? "events" : json_text(job->request, "timer"));
    json_copy(request, job->request, "cache");
    Json *reply =
        take_output(tester, gpu_wait(job, job->device, tester->worker, "attach", request, NULL));
    json_merge(tester->environment, json_get(reply, "environment"));
    tester->is_attached = reply_is(reply, "ok");
    if (reply_is(reply, "busy")) {
        tester->busy_reason = g_strdup(json_text(reply, "reason"));
        json_set_text(reply, "status", "skipped");
    }
    return reply;
}

/* NULL if there is a worker that is ready, and otherwise the reply that says why not. */
static Json *ensure_worker(Tester *tester)
{
    if (tester->busy_reason) {
        return reply_new("skipped", "%s", tester->busy_reason);
    }
    if (tester->worker) {
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    tester->worker = judge_start_worker(tester->judge, tester->wrapper, &error);
    if (!tester->worker) {
        return reply_new("no-device", "%s", error->message);
    }
    /* CUPTI has to be there before the benchmark's own constructors can touch CUDA. */
    g_autoptr(Json) attached = job_is_on_gpu(tester->job) ? attach_gpu(tester) : NULL;
    if (attached && !reply_is(attached, "ok")) {
        tester_restart(tester);
        return g_steal_pointer(&attached);
    }
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "path", json_text(tester->build, "library"));
    g_autoptr(Json) loaded = call(tester, "load", request, patient_timeout(tester));
    if (!reply_is(loaded, "ok")) {
        tester_restart(tester);
        return g_steal_pointer(&loaded);
    }
    return NULL;
}

static Json *trial_params(const Trial *trial)
{
    Json *params = json_object_new_object();
    json_merge(params, json_get(trial->c, "params"));
    json_merge(params, trial->tuning);
    return params;
}

/* Each of these steps answers NULL if all is well, and otherwise the reply that ends the trial. */
static Json *unless_ok(Json *reply)
{
    if (reply_is(reply, "ok")) {
        json_object_put(reply);
        return NULL;
    }
    return reply;
}

static Json *open_case(Tester *tester, const Trial *trial, const Json *prepared)
{
    g_autoptr(Json) request = json_object_new_object();
    Json *c = json_add_object(request, "case");
    json_merge(c, trial->c);
    json_set(c, "params", trial_params(trial));
    json_set_text(request, "variant", trial->variant);
    json_copy(request, prepared, "layout");
    return unless_ok(call(tester, "open", request, call_timeout(tester->job)));
}

static double error_of(const Json *difference)
{
    return json_number_or(difference, "max_relative", INFINITY);
}

static bool is_allowed(Tester *tester, const Json *verdict)
{
    const Json *found = json_get(verdict, "difference");
    if (tester->allowance == 0 || json_flag(verdict, "is_trick") ||
        error_of(found) > tester->allowance) {
        return false;
    }
    if (!*tester->difference || error_of(found) > error_of(*tester->difference)) {
        json_object_put(*tester->difference);
        *tester->difference = json_object_new_object();
        json_merge(*tester->difference, found);
        json_copy(*tester->difference, verdict, "reason");
    }
    return true;
}

static Json *verify(Tester *tester, const Json *prepared, int64_t set, bool is_timed)
{
    g_autoptr(Json) verdict = unless_ok(judge_verify(tester->judge, prepared, set, is_timed));
    if (!reply_is(verdict, "wrong")) {
        return g_steal_pointer(&verdict);
    }
    if (is_allowed(tester, verdict)) {
        return NULL;
    }
    /* After the timing, later calls have changed the outputs anyway. */
    g_autoptr(Json) late =
        is_timed ? NULL : call(tester, "await_late_work", NULL, call_timeout(tester->job));
    if (reply_is(late, "wrong")) {
        return g_steal_pointer(&late);
    }
    if (is_timed || set > 0) {
        reply_prefix(verdict, is_timed ? "right when checked, but wrong in a timed call: "
                                       : "right only on the first call: ");
    }
    return g_steal_pointer(&verdict);
}

static Json *check(Tester *tester, const Json *prepared)
{
    Json *failure = NULL;
    for (int set = 0; !failure && set < CHECKED_SETS; set++) {
        g_autoptr(Json) request = json_object_new_object();
        json_set_int(request, "set", set);
        failure = unless_ok(call(tester, "check", request, call_timeout(tester->job)));
        failure = failure ? failure : verify(tester, prepared, set, false);
    }
    return failure;
}

/* A stall can only lengthen a call, so one fast call on new inputs clears the variant. */
static Json *surprise(Tester *tester, const Trial *trial, const Json *prepared, Json *timed)
{
    int proofs = 0;
    for (int renewal = 1; renewal <= MAX_SURPRISES; renewal++) {
        g_autoptr(Json) unseen =
            judge_prepare(tester->judge, trial->c, tester->seed, renewal, prepared);
        if (!reply_is(unseen, "ok")) {
            return g_steal_pointer(&unseen);
        }
        g_autoptr(Json) reply = call(tester, "time_unseen", unseen, call_timeout(tester->job));
        if (!reply_is(reply, "ok") || !json_flag(reply, "looks_cached")) {
            return unless_ok(g_steal_pointer(&reply));
        }
        proofs += json_flag(reply, "knows_old_inputs");
        if (proofs == SURPRISES_TO_CONVICT) {
            return reply_new("wrong",
                             "a cached answer: it takes %.0f times as long on inputs that it has "
                             "not seen",
                             json_number(reply, "slowdown"));
        }
    }
    json_set_text(timed, "disturbance",
                  "single calls took far longer than the samples, on old inputs as on new ones");
    return NULL;
}

/* Or an attempt could win by moving its work there. */
static void add_conversion_to_samples(Json *timed)
{
    const double conversion = json_number_or(json_get(timed, "phases"), "conversion", 0);
    g_autoptr(Json) samples = json_object_get(json_get(timed, "samples"));
    Json *sums = json_add_array(timed, "samples");
    JSON_EACH (sample, samples) {
        json_append(sums, json_new_number(json_object_get_double(sample) + conversion));
    }
}

static Json *time_case(Tester *tester, const Trial *trial, const Json *prepared)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_number(request, "max_time", tester->max_time);
    g_autoptr(Json) timed = call(tester, "time", request, call_timeout(tester->job));
    if (!reply_is(timed, "ok")) {
        return reply_new(json_text(timed, "status"), "%s", json_text(timed, "reason"));
    }
    Json *failure = verify(tester, prepared, json_int(timed, "checked_set"), true);
    if (!failure && json_flag(timed, "looks_cached")) {
        failure = surprise(tester, trial, prepared, timed);
    }
    if (failure) {
        return failure;
    }
    if (g_str_has_prefix(json_text_or(tester->job->request, "kind", ""), "opt-")) {
        add_conversion_to_samples(timed);
    }
    if (json_text(timed, "disturbance")) {
        json_set_text(timed, "status", "disturbed");
        json_set_text(timed, "reason", json_text(timed, "disturbance"));
    }
    return g_steal_pointer(&timed);
}

Json *tester_try_once(Tester *tester, const Trial *trial, const Json *prepared)
{
    g_autoptr(Json) outcome = ensure_worker(tester);
    if (outcome) {
        return g_steal_pointer(&outcome);
    }
    outcome = open_case(tester, trial, prepared);
    outcome = outcome || tester->skips_first_checks ? outcome : check(tester, prepared);
    if (!outcome && tester->is_examining && !tester->wrapper) {
        outcome = call(tester, "count", NULL, patient_timeout(tester));
    }
    if (!outcome) {
        const bool is_timed = tester->max_time > 0 && !json_text(trial->c, "label");
        outcome = is_timed ? time_case(tester, trial, prepared) : json_object_new_object();
        json_set_text(outcome, "status", json_text_or(outcome, "status", "ok"));
    }
    /* After any failure the process may be damaged in ways that the next case would be blamed for.
     */
    if (!reply_is(outcome, "ok") && !reply_is(outcome, "skipped")) {
        tester_restart(tester);
        if (reply_is(outcome, "disturbed")) {
            gpu_wait_suspect_others(tester->job);
        }
        return g_steal_pointer(&outcome);
    }
    Json *failure = unless_ok(call(tester, "close", NULL, call_timeout(tester->job)));
    if (failure) {
        reply_prefix(failure, "in teardown: ");
        tester_restart(tester);
    }
    return failure ? failure : g_steal_pointer(&outcome);
}

Json *tester_entry(const Job *job, const Trial *trial, const Json *outcome)
{
    g_autofree char *method = tester_method(job);
    Json *entry = json_object_new_object();
    json_copy(entry, trial->c, "benchmark");
    json_set_text(entry, "variant", trial->variant);
    json_set(entry, "params", trial_params(trial));
    json_set_text(entry, "device", json_text(job->device, "name"));
    json_set_text(entry, "metric", "time");
    json_set_text(entry, "method", method);
    json_set_text(entry, "unit", "ns");
    json_copy(entry, outcome, "status");
    json_copy(entry, outcome, "reason");
    json_copy(entry, outcome, "difference");
    const bool passed = reply_is(outcome, "ok") || json_get(outcome, "samples");
    const char *unless_passed = reply_is(outcome, "wrong") ? "failed" : "unchecked";
    json_set_text(entry, "check", passed ? "passed" : unless_passed);
    return entry;
}

static void add_measurements(const Tester *tester, Json *entry, const Json *outcome,
                             const Json *prepared)
{
    static const char *const keys[] = {"samples", "phases", "kernels", "ranges", "notes",
                                       "clocks",  "batch",  "twin",    "gated"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        json_copy(entry, outcome, keys[i]);
    }
    json_copy(entry, json_get(prepared, "layout"), "bytes");
    json_copy(entry, json_get(prepared, "layout"), "flops");
    JSON_EACH (kernel, json_get(entry, "kernels")) {
        const char *name = json_text_or(kernel, "name", "");
        json_copy(kernel, json_get(json_get(tester->build, "kernels"), name), "spill_bytes");
    }
}

Json *tester_try(Tester *tester, const Trial *trial, GError **error)
{
    Job *job = tester->job;
    g_autoptr(Json) prepared = judge_prepare(tester->judge, trial->c, tester->seed, 0, NULL);
    g_autoptr(Json) outcome = reply_is(prepared, "ok") ? NULL : json_object_get(prepared);
    const int max_tries = json_flag(job->request, "allow_busy") ? 1 : MAX_TRIES;
    for (int tries = 1; !outcome; tries++) {
        outcome = tester_try_once(tester, trial, prepared);
        if (reply_is(outcome, "disturbed") && tries < max_tries) {
            job_say(job, "measuring %s again: %s", trial->variant, json_text(outcome, "reason"));
            g_clear_pointer(&outcome, json_object_put);
        }
    }
    const char *reason = json_text(outcome, "reason");
    if (!job_may_continue(job, error)) {
        return NULL;
    }
    if (reply_is(outcome, "invalid")) {
        g_autofree char *params = params_text(json_get(trial->c, "params"));
        return fail_null(error, ERROR_INPUT, "%s %s: %s", json_text(trial->c, "benchmark"), params,
                         reason);
    }
    if (reply_is(outcome, "no-device")) {
        return fail_null(error, ERROR_UNAVAILABLE, "cannot measure on %s: %s",
                         json_text(job->device, "name"), reason);
    }
    Json *entry = tester_entry(job, trial, outcome);
    add_measurements(tester, entry, outcome, prepared);
    if (job_is_on_gpu(job) && reply_is(entry, "ok") && !tester->skips_first_checks) {
        if (json_flag(job->request, "counters") || json_flag(job->request, "sanitize")) {
            tester_restart(tester); /* the next process needs the GPU to itself */
        }
        examine_entry(tester, trial, prepared, entry);
    }
    return entry;
}

bool tester_try_check_cases(Tester *tester, const Json *cases, const char *benchmark,
                            const Trial *trial, Json **failure, GError **error)
{
    JSON_EACH (c, cases) {
        const char *label = json_text(c, "label");
        if (!label || !json_text_is(c, "benchmark", benchmark)) {
            continue;
        }
        g_autoptr(Json) entry =
            tester_try(tester, &(Trial){c, trial->variant, trial->tuning}, error);
        if (!entry) {
            return false;
        }
        if (!reply_is(entry, "ok") && !reply_is(entry, "skipped")) {
            g_autofree char *params = params_text(json_get(c, "params"));
            reply_prefix(entry, "on the check case \"%s\" (%s): ", label, params);
            *failure = g_steal_pointer(&entry);
            break;
        }
        if (reply_is(entry, "skipped") && tester->skipped_checks) {
            json_set_flag(tester->skipped_checks, label, true);
        }
    }
    return true;
}
