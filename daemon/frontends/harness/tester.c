#include "frontends/harness/tester.h"

#include "frontends/harness/examine.h"
#include "host/devices.h"
#include "host/gpu_wait.h"

enum { MAX_TRIES = 3, MAX_UNSEEN_INPUTS = 8, PROOFS_OF_A_CACHE = 3 };

char *tester_method(const Workspace *workspace)
{
    return workspace_is_on_gpu(workspace)
               ? g_strjoin("/", workspace->settings->timer, workspace->settings->cache, NULL)
               : g_strdup("monotonic/warm");
}

void tester_restart(Tester *tester)
{
    g_clear_pointer(&tester->worker, worker_free);
    if (tester->is_attached) {
        gpu_wait_note_own_work(tester->workspace);
    }
    tester->is_attached = false;
    tester->open_case = NULL;
}

void tester_clear(Tester *tester)
{
    tester_restart(tester);
    g_clear_pointer(&tester->busy_reason, g_free);
}

/* A sanitizer's summary, which pages of detail follow; Python's innermost frame; or the last line.
 */
static char *last_words(const char *log)
{
    enum { MAX_CHARACTERS = 300 };
    const char *python = g_strrstr(log, "\nCurrent thread 0x");
    const char *start = python ? strchr(python + 1, '\n') : g_strrstr(log, "\nSUMMARY: ");
    start = start ? start : strrchr(log, '\n');
    start = start ? start + strspn(start, "\n ") : log;
    const glong length = g_utf8_strlen(start, (gssize)strcspn(start, "\n"));
    return g_utf8_substring(start, 0, MIN(length, MAX_CHARACTERS));
}

/* Logs what the worker printed, which also explains a reply that says that it has died. */
static Json *take_output(Tester *tester, Json *reply)
{
    g_autofree char *log = worker_take_log(tester->worker);
    workspace_log_output(tester->workspace, log);
    if (tester->loader->hear) {
        tester->loader->hear(tester->loader, reply);
    }
    if (*log && reply_is(reply, REPLY_CRASHED) && !worker_is_alive(tester->worker)) {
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

/* Seconds after which a call counts as hung. */
static double call_timeout(const Tester *tester)
{
    const double asked = tester->workspace->settings->timeout;
    return isnan(asked) ? tester->loader->timeout : asked;
}

/* For what is not the variant's doing, which a short timeout for the variant must not cut off. */
static double patient_timeout(const Tester *tester)
{
    return MAX(call_timeout(tester), 120);
}

static Json *attach_gpu(Tester *tester)
{
    Workspace *workspace = tester->workspace;
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "timer", tester->is_examining ? "events" : workspace->settings->timer);
    json_set_text(request, "cache", workspace->settings->cache);
    Json *reply = take_output(
        tester, gpu_wait(workspace, workspace->device, tester->worker, "attach", request, NULL));
    json_merge(tester->environment, json_get(reply, "environment"));
    tester->is_attached = reply_is(reply, REPLY_OK);
    if (reply_is(reply, REPLY_BUSY)) {
        tester->busy_reason = g_strdup(json_text(reply, "reason"));
        reply_set_status(reply, REPLY_SKIPPED);
    }
    return reply;
}

/* NULL if there is a worker that is ready, and otherwise the reply that says why not. */
static Json *ensure_worker(Tester *tester)
{
    if (tester->busy_reason) {
        return reply_new(REPLY_SKIPPED, "%s", tester->busy_reason);
    }
    if (tester->worker) {
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    tester->worker = judge_start_worker(tester->judge, tester->loader, tester->wrapper, &error);
    if (!tester->worker) {
        return reply_new(REPLY_NO_DEVICE, "%s", error->message);
    }
    /* CUPTI has to be there before the benchmark's own constructors can touch CUDA. */
    g_autoptr(Json) attached = workspace_is_on_gpu(tester->workspace) ? attach_gpu(tester) : NULL;
    if (attached && !reply_is(attached, REPLY_OK)) {
        tester_restart(tester);
        return g_steal_pointer(&attached);
    }
    g_autoptr(Json) loaded = call(tester, "load", tester->loader->request, patient_timeout(tester));
    if (!reply_is(loaded, REPLY_OK)) {
        tester_restart(tester);
        return g_steal_pointer(&loaded);
    }
    return NULL;
}

Json *tested_params(const Tested *tested)
{
    Json *params = json_object_new_object();
    json_merge(params, json_get(tested->c, "params"));
    json_merge(params, tested->tuning);
    return params;
}

/* Each of these steps answers NULL if all is well, and otherwise the reply that ends the test. */
static Json *unless_ok(Json *reply)
{
    if (reply_is(reply, REPLY_OK)) {
        json_object_put(reply);
        return NULL;
    }
    return reply;
}

static Json *open_case(Tester *tester, const Tested *tested, const Json *prepared)
{
    g_autoptr(Json) request = json_object_new_object();
    Json *c = json_add_object(request, "case");
    json_merge(c, tested->c);
    json_set(c, "params", tested_params(tested));
    json_set_text(request, "variant", tested->key->variant);
    json_copy(request, prepared, "layout");
    return unless_ok(call(tester, "open", request, call_timeout(tester)));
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

static Json *verify(Tester *tester, const Json *prepared, int64_t set, bool is_timed,
                    const char *prefix)
{
    g_autoptr(Json) verdict = unless_ok(judge_verify(tester->judge, prepared, set, is_timed));
    if (!reply_is(verdict, REPLY_WRONG)) {
        return g_steal_pointer(&verdict);
    }
    if (is_allowed(tester, verdict)) {
        return NULL;
    }
    /* After the timing, later calls have changed the outputs anyway. */
    g_autoptr(Json) late =
        is_timed ? NULL : call(tester, "await_late_work", NULL, call_timeout(tester));
    if (reply_is(late, REPLY_WRONG)) {
        return g_steal_pointer(&late);
    }
    reply_prefix(verdict, "%s", prefix);
    if (json_text(late, "cause")) {
        json_set_format(verdict, "reason", "%s; %s", json_text(verdict, "reason"),
                        json_text(late, "cause"));
    }
    return g_steal_pointer(&verdict);
}

/* One call on a set. `prefix` begins the reason if the judge finds its outputs wrong. */
static Json *check_set(Tester *tester, const Json *prepared, int64_t set, const char *prefix)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_int(request, "set", set);
    Json *failure = unless_ok(call(tester, "check", request, call_timeout(tester)));
    return failure ? failure : verify(tester, prepared, set, false, prefix);
}

static Json *check(Tester *tester, const Json *prepared)
{
    Json *failure = check_set(tester, prepared, 0, "");
    return failure ? failure : check_set(tester, prepared, 1, "right only on the first call: ");
}

/* Samples repeat their inputs, so a call that does nothing finds the answer of the one before. */
static Json *check_after_timing(Tester *tester, const Json *prepared, const Json *timed)
{
    const int64_t calls = tester->skips_first_checks ? 1 : 2;
    Json *failure = NULL;
    for (int64_t i = 1; !failure && i <= calls; i++) {
        failure = check_set(tester, prepared, json_int(timed, "last_set") + i,
                            "right when checked, but wrong after the timing: ");
    }
    return failure;
}

/* A stall can only lengthen a call, so one fast call on new inputs clears the variant. */
static Json *try_unseen_inputs(Tester *tester, const Tested *tested, const Json *prepared,
                               Json *timed)
{
    int proofs = 0;
    int hints = 0;
    for (int renewal = 1; renewal <= MAX_UNSEEN_INPUTS; renewal++) {
        g_autoptr(Json) unseen = judge_prepare(tester->judge, tested->c, renewal, prepared);
        if (!reply_is(unseen, REPLY_OK)) {
            return g_steal_pointer(&unseen);
        }
        g_autoptr(Json) reply = call(tester, "time_unseen", unseen, call_timeout(tester));
        const bool is_suspect = json_flag(reply, "looks_cached") || json_flag(reply, "learns");
        if (!reply_is(reply, REPLY_OK) || !is_suspect) {
            return unless_ok(g_steal_pointer(&reply));
        }
        proofs += json_flag(reply, "looks_cached") && json_flag(reply, "knows_old_inputs");
        hints += json_flag(reply, "learns");
        if (proofs == PROOFS_OF_A_CACHE || hints == MAX_UNSEEN_INPUTS) {
            return reply_new(REPLY_WRONG,
                             "a cached answer: it takes %.1f times as long on inputs that it has "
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

static Json *time_case(Tester *tester, const Tested *tested, const Json *prepared, bool is_again)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_flag(request, "is_again", is_again);
    json_set_number(request, "max_time", tester->max_time);
    g_autoptr(Json) timed = call(tester, "time", request, call_timeout(tester));
    if (!reply_is(timed, REPLY_OK)) {
        Json *failure = json_object_new_object(); /* with none of its samples */
        json_copy(failure, timed, "status");
        json_copy(failure, timed, "reason");
        json_copy(failure, timed, "is_only_checked");
        return failure;
    }
    Json *failure = verify(tester, prepared, json_int(timed, "checked_set"), true,
                           "right when checked, but wrong in a timed call: ");
    failure = failure ? failure : check_after_timing(tester, prepared, timed);
    tester->can_resume = !json_flag(timed, "looks_cached");
    if (!failure && json_flag(timed, "looks_cached")) {
        failure = try_unseen_inputs(tester, tested, prepared, timed);
    }
    if (failure) {
        return failure;
    }
    if (tester->workspace->settings->counts_conversion) {
        add_conversion_to_samples(timed);
    }
    if (json_text(timed, "disturbance")) {
        reply_set_status(timed, REPLY_DISTURBED);
        json_set_text(timed, "reason", json_text(timed, "disturbance"));
    }
    return g_steal_pointer(&timed);
}

static Json *close_case(Tester *tester)
{
    tester->open_case = NULL;
    Json *failure = unless_ok(call(tester, "close", NULL, call_timeout(tester)));
    if (failure) {
        reply_prefix(failure, "in teardown: ");
        tester_restart(tester);
    }
    return failure;
}

static bool is_timed(const Tester *tester, const Tested *tested)
{
    return tester->max_time > 0 && !json_text(tested->c, "label");
}

static Json *try_from_start(Tester *tester, const Tested *tested, const Json *prepared)
{
    Json *failure = open_case(tester, tested, prepared);
    if (!failure && (!tester->skips_first_checks || tester->loader->warms_slowly)) {
        failure = check(tester, prepared);
    }
    if (failure) {
        return failure;
    }
    if (tester->is_examining && !tester->wrapper) {
        return call(tester, "count", NULL, patient_timeout(tester));
    }
    if (is_timed(tester, tested)) {
        return time_case(tester, tested, prepared, false);
    }
    Json *checked = json_object_new_object();
    reply_set_status(checked, REPLY_OK);
    return checked;
}

Json *tester_try_once(Tester *tester, const Tested *tested, const Json *prepared)
{
    const bool resumes = tester->open_case == tested->key && tester->can_resume &&
                         tester->open_id == json_int(prepared, "id");
    if (tester->open_case && !resumes) {
        json_object_put(close_case(tester)); /* its result has been given already */
    }
    g_autoptr(Json) outcome = ensure_worker(tester);
    if (outcome) {
        return g_steal_pointer(&outcome);
    }
    outcome = resumes ? time_case(tester, tested, prepared, true)
                      : try_from_start(tester, tested, prepared);
    /* After any failure the process may be damaged in ways that the next case would be blamed for.
     */
    if (!reply_is(outcome, REPLY_OK) && !reply_is(outcome, REPLY_SKIPPED)) {
        tester_restart(tester);
        if (reply_is(outcome, REPLY_DISTURBED)) {
            gpu_wait_suspect_others(tester->workspace);
        }
        return g_steal_pointer(&outcome);
    }
    if (tester->leaves_case_open && is_timed(tester, tested) && reply_is(outcome, REPLY_OK)) {
        tester->open_case = tested->key;
        tester->open_id = json_int(prepared, "id");
        return g_steal_pointer(&outcome);
    }
    Json *failure = close_case(tester);
    return failure ? failure : g_steal_pointer(&outcome);
}

static Result *read_outcome(const Tester *tester, const Tested *tested, const Json *outcome,
                            const Json *prepared)
{
    static const char *const details[] = {"difference", "phases", "kernels", "ranges", "notes",
                                          "clocks",     "batch",  "twin",    "gated"};
    Result *result = result_new(tested->key, status_from_name(json_text(outcome, "status")),
                                json_text(outcome, "reason"));
    JSON_EACH (sample, json_get(outcome, "samples")) {
        g_array_append_val(result->samples, (double){json_object_get_double(sample)});
    }
    result_estimate(result);
    result->bytes = json_number(json_get(prepared, "layout"), "bytes");
    result->flops = json_number(json_get(prepared, "layout"), "flops");

    Json *detail = result_detail(result);
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++) {
        json_copy(detail, outcome, details[i]);
    }
    const bool has_passed = result->status == STATUS_OK || result->samples->len > 0 ||
                            json_flag(outcome, "is_only_checked");
    const char *unless_passed = result->status == STATUS_WRONG ? "failed" : "unchecked";
    json_set_text(detail, "check", has_passed ? "passed" : unless_passed);
    JSON_EACH (kernel, json_get(detail, "kernels")) {
        const char *name = json_text_or(kernel, "name", "");
        json_copy(kernel, json_get(tester->kernels, name), "spill_bytes");
    }
    return result;
}

/* A reference on the GPU must no more disturb other people than a variant may. */
static Json *prepare(Tester *tester, Json *c)
{
    Workspace *workspace = tester->workspace;
    if (judge_would_use_gpu(tester->judge, c) && !tester->busy_reason) {
        tester_restart(tester);
        g_autoptr(Json) survey = gpu_wait_until_free(workspace);
        if (reply_is(survey, REPLY_BUSY)) {
            tester->busy_reason = g_strdup(json_text(survey, "reason"));
        }
    }
    return tester->busy_reason ? reply_new(REPLY_SKIPPED, "%s", tester->busy_reason)
                               : judge_prepare(tester->judge, c, 0, NULL);
}

Result *tester_try(Tester *tester, const Tested *tested, GError **error)
{
    Workspace *workspace = tester->workspace;
    g_autoptr(Json) prepared = prepare(tester, tested->c);
    g_autoptr(Json) outcome = reply_is(prepared, REPLY_OK) ? NULL : json_object_get(prepared);
    const int max_tries = workspace->settings->allows_busy ? 1 : MAX_TRIES;
    for (int tries = 1; !outcome; tries++) {
        outcome = tester_try_once(tester, tested, prepared);
        if (reply_is(outcome, REPLY_DISTURBED) && tries < max_tries) {
            workspace_say(workspace, "measuring %s again: %s", tested->key->variant,
                          json_text(outcome, "reason"));
            g_clear_pointer(&outcome, json_object_put);
        }
    }
    const char *reason = json_text(outcome, "reason");
    if (!workspace_may_continue(workspace, error)) {
        return NULL;
    }
    if (reply_is(outcome, REPLY_INVALID)) {
        g_autofree char *params = params_text(json_get(tested->c, "params"));
        return fail_null(error, ERROR_INPUT, "%s %s: %s", json_text(tested->c, "benchmark"), params,
                         reason);
    }
    if (reply_is(outcome, REPLY_NO_DEVICE)) {
        return fail_null(error, ERROR_UNAVAILABLE, "cannot measure on %s: %s",
                         json_text(workspace->device, "name"), reason);
    }
    Result *result = read_outcome(tester, tested, outcome, prepared);
    if (workspace_is_on_gpu(workspace) && result->status == STATUS_OK &&
        !tester->skips_first_checks) {
        if (workspace->settings->reads_counters || workspace->settings->sanitizes) {
            tester_restart(tester); /* the next process needs the GPU to itself */
        }
        examine_result(tester, tested, prepared, result);
    }
    return result;
}

bool tester_try_check_cases(Tester *tester, const Json *cases, const Tested *tested,
                            Result **failed, GError **error)
{
    JSON_EACH (c, cases) {
        const char *label = json_text(c, "label");
        if (!label || !json_text_is(c, "benchmark", tested->key->benchmark)) {
            continue;
        }
        g_autoptr(Result) result =
            tester_try(tester, &(Tested){tested->key, c, tested->tuning}, error);
        if (!result) {
            return false;
        }
        if (result->status == STATUS_SKIPPED) {
            json_set_flag(tester->skipped_checks, label, true);
        } else if (result->status != STATUS_OK) {
            g_autofree char *params = params_text(json_get(c, "params"));
            g_autofree char *reason = g_strdup_printf("on the check case \"%s\" (%s): %s", label,
                                                      params, result->reason ? result->reason : "");
            result_set_status(result, result->status, reason);
            *failed = g_steal_pointer(&result);
            break;
        }
    }
    return true;
}
