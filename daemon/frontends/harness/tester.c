#include "frontends/harness/tester.h"

#include "frontends/harness/examine.h"
#include "frontends/harness/steps.h"
#include "host/devices.h"
#include "host/gpu_wait.h"
#include "host/team.h"

enum { MAX_TRIES = 3 };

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

bool tester_use_gpus(Tester *tester, int gpus, GError **error)
{
    if (gpus != tester->gpus) {
        tester_restart(tester);
        tester->gpus = gpus;
    }
    return team_gather(tester->workspace, gpus, error);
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
    return isnan(asked) ? tester->timeout : asked;
}

Json *tester_call(Tester *tester, const char *action, Json *request)
{
    return call(tester, action, request, call_timeout(tester));
}

Json *tester_call_patiently(Tester *tester, const char *action, Json *request)
{
    return call(tester, action, request, MAX(call_timeout(tester), 120));
}

bool tester_will_time(const Tester *tester, const Tested *tested)
{
    return tester->max_time > 0 && !json_text(tested->c, "label");
}

static Json *attach_gpu(Tester *tester)
{
    Workspace *workspace = tester->workspace;
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "timer", tester->is_examining ? "events" : workspace->settings->timer);
    json_set_text(request, "cache", workspace->settings->cache);
    json_set(request, "others", team_list_others(workspace, tester->gpus));
    Json *reply = take_output(
        tester, gpu_wait(workspace, workspace->device, tester->worker, "attach", request, NULL));
    json_merge(tester->environment, json_get(reply, "environment"));
    tester->is_attached = reply_is(reply, REPLY_OK);
    if (tester->gpus > 1 && (reply_is(reply, REPLY_BUSY) || reply_is(reply, REPLY_SKIPPED))) {
        /* The variants that need fewer may still have theirs. */
        team_give_up(workspace, tester->gpus, json_text(reply, "reason"));
        g_autofree char *shortage = team_explain_shortage(workspace, tester->gpus);
        json_set_text(reply, "reason", shortage);
        reply_set_status(reply, REPLY_SKIPPED);
    } else if (reply_is(reply, REPLY_BUSY)) {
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
    g_autofree char *shortage = team_explain_shortage(tester->workspace, tester->gpus);
    if (shortage) {
        return reply_new(REPLY_SKIPPED, "%s", shortage);
    }
    g_autoptr(GError) error = NULL;
    tester->worker =
        judge_start_worker(tester->judge, tester->loader, tester->gpus, tester->wrapper, &error);
    if (!tester->worker) {
        return reply_new(REPLY_NO_DEVICE, "%s", error->message);
    }
    /* CUPTI has to be there before the benchmark's own constructors can touch CUDA. */
    g_autoptr(Json) attached = workspace_is_on_gpu(tester->workspace) ? attach_gpu(tester) : NULL;
    if (attached && !reply_is(attached, REPLY_OK)) {
        tester_restart(tester);
        return g_steal_pointer(&attached);
    }
    g_autoptr(Json) request = json_object_new_object();
    json_merge(request, tester->loader->request);
    if (tester->rebuilt) {
        json_set_text(request, "path", json_text(tester->rebuilt, "library"));
    }
    g_autoptr(Json) loaded = tester_call_patiently(tester, "load", request);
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
    json_merge(params, tested->configuration);
    return params;
}

/* NULL if all is well. */
static Json *close_case(Tester *tester)
{
    tester->open_case = NULL;
    g_autoptr(Json) reply = tester_call(tester, "close", NULL);
    if (reply_is(reply, REPLY_OK)) {
        return NULL;
    }
    reply_prefix(reply, "in teardown: ");
    tester_restart(tester);
    return g_steal_pointer(&reply);
}

Json *tester_try_once(Tester *tester, const Tested *tested, const Json *prepared)
{
    const bool resumes = tester->open_case == tested->key && tester->renewals == 0 &&
                         tester->open_id == json_int(prepared, "id");
    if (tester->open_case && !resumes) {
        json_object_put(close_case(tester)); /* its result has been given already */
    }
    g_autoptr(Json) outcome = ensure_worker(tester);
    if (outcome) {
        return g_steal_pointer(&outcome);
    }
    outcome = resumes ? steps_time_again(tester, tested, prepared)
                      : steps_from_start(tester, tested, prepared);
    /* After any failure the process may be damaged in ways that the next case would be blamed for.
     */
    if (!reply_is(outcome, REPLY_OK) && !reply_is(outcome, REPLY_SKIPPED)) {
        tester_restart(tester);
        if (reply_is(outcome, REPLY_DISTURBED)) {
            gpu_wait_suspect_others(tester->workspace);
        }
        return g_steal_pointer(&outcome);
    }
    if (tester->leaves_case_open && tester_will_time(tester, tested) &&
        reply_is(outcome, REPLY_OK)) {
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
    result->arithmetic = arithmetic_from_name(json_text(outcome, "arithmetic"));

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
            tester_try(tester, &(Tested){tested->key, c, tested->configuration}, error);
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
