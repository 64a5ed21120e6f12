#include "jobs/run_job.h"

#include "executors/execution.h"
#include "executors/roster.h"
#include "frontends/selection.h"
#include "jobs/measuring.h"
#include "jobs/recording.h"
#include "jobs/side_spec.h"
#include "jobs/verdicts.h"
#include "model/run_document.h"
#include "store/jobs.h"
#include "store/runs.h"
#include "trace/results.h"

static const Field run_fields[] = {
    {.name = "check_only", .type = FIELD_FLAG},
    {.name = "allow_empty", .type = FIELD_FLAG},
    {.name = "repeat", .type = FIELD_INTEGER, .min = 1, .max = 100000},
    {.name = "warmup", .type = FIELD_INTEGER, .max = 100000},
    SIDE_FIELDS,
    {.also = measuring_fields},
};

static char *accept_request(Store *store, Json *request, GError **error)
{
    return selection_accept_params(request, error) &&
                   side_spec_accept(store, request, request, error)
               ? g_strdup(json_text(request, "label"))
               : NULL;
}

/* An axis of a GPU variant may be in a source that a build for the CPU leaves out. */
static bool leaves_params_to_gpu(const Job *job)
{
    if (workspace_is_on_gpu(&job->workspace) || !json_flag(job->request, "allow_empty")) {
        return false;
    }
    if (job->workspace.remote) {
        return true;
    }
    g_autoptr(Json) devices = roster_list();
    return json_find(json_get(devices, "items"), "kind", "gpu") != NULL;
}

static bool add_keys(Store *store, int64_t run, const Json *patterns, GPtrArray *keys,
                     GError **error)
{
    g_autoptr(Json) results = store_list_results(store, run, false, error);
    JSON_EACH (result, results) {
        g_autofree SeriesKey *key = series_key_from_json(result);
        if (strcmp(key->method, PART_METHOD) != 0 &&
            status_from_name(json_text(result, "status")) != STATUS_SKIPPED &&
            selection_matches_printed(patterns, key)) {
            g_ptr_array_add(keys, g_steal_pointer(&key));
        }
    }
    return results != NULL;
}

/* A side that fails names no series, so the gaps go into those that it had when it last worked:
 * with the same options if it ever had those, and else with any. */
static bool add_gaps(const Job *job, const SideRequest *request, SideReport *side, GError **error)
{
    g_autoptr(Json) earlier = store_list_earlier_runs(job->store, job->id, error);
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    bool has_same_choice = false;
    JSON_EACH (run, earlier) {
        has_same_choice |= json_flag(run, "is_same_choice");
    }
    JSON_EACH (run, earlier) {
        if (json_flag(run, "is_same_choice") == has_same_choice &&
            !add_keys(job->store, json_int(run, "run"), request->patterns, keys, error)) {
            return false;
        }
    }
    if (has_same_choice) {
        side_report_expect(side, keys);
    }
    if (side->failure) {
        results_add_gaps(side->results, keys, side->failure);
    }

    /* What was traced until a crash is worth keeping, even the first time. */
    if (side->last_run && side->results->len == 0) {
        g_ptr_array_add(side->results, g_steal_pointer(&side->last_run));
    } else if (side->last_run) {
        json_merge(result_detail(side->results->pdata[0]), side->last_run->detail);
    }
    return earlier != NULL;
}

static void add_unstored(Json *answer, const Result *result)
{
    Json *entry = result_to_json(result);
    json_set(entry, "value", NULL);
    json_set(entry, "statistic", NULL);
    json_object_object_del(entry, "samples");
    json_append(json_get(answer, "results"), entry);
}

static Json *answer_unstored(const GPtrArray *results)
{
    Json *answer = json_object_new_object();
    json_set(answer, "run", NULL);
    json_add_array(answer, "results");
    EACH (const Result, result, results) {
        add_unstored(answer, result);
    }
    return answer;
}

/* The answer must tell of the failure, even if there is no series to store it in. */
static void add_failure(Json *answer, const SideReport *side)
{
    const SeriesKey key = {
        .benchmark = side->label,
        .params = "{}",
        .device = json_text(side->device, "name"),
        .metric = "time",
        .unit = "ns",
    };
    g_autoptr(Result) result = result_new(&key, side->failure->status, side->failure->reason);
    json_set_text(result_detail(result), "check",
                  result->status == STATUS_WRONG ? "failed" : "unchecked");
    add_unstored(answer, result);
}

static bool explain_empty(Job *job, const Failure *why_empty, GError **error)
{
    g_autoptr(GError) why = NULL;
    failure_to_error(why_empty, &why);
    json_set_text(job->result, "empty_reason", why->message);
    json_set_int(job->result, "empty_status", error_to_status(error_code(why)));
    return json_flag(job->request, "allow_empty") || propagate_if_set(error, &why);
}

static bool is_broken(const SideReport *side)
{
    return side->failure && side->failure->fault == FAULT_COMMIT;
}

static bool finish_exec(Job *job, void *context, GError **error)
{
    const MeasureReport *report = context;
    const SideReport *side = &report->sides[SIDE_A];
    const bool is_trial = json_get(job->request, "checkpoint") != NULL;
    job->result = json_flag(job->request, "check_only") ? answer_unstored(side->results)
                                                        : record_side(job, side, is_trial, error);
    if (job->result && is_broken(side) && side->results->len == 0) {
        add_failure(job->result, side);
    }
    return job->result && measure_report_check(report, error) &&
           (!side->why_empty || explain_empty(job, side->why_empty, error));
}

static bool finish_run(Job *job, void *context, GError **error)
{
    const SideReport *side = &((const MeasureReport *)context)->sides[SIDE_A];
    const bool builds = !side->failure || side->failure->status != STATUS_BUILD_FAILED;
    return finish_exec(job, context, error) &&
           (builds || fail(error, ERROR_FAILED, "%s does not build", side->label));
}

static bool measure_and_finish(Job *job, Finisher finish, GError **error)
{
    const Json *asked = job->request;
    const bool only_checks = json_flag(asked, "check_only");
    g_autoptr(SideRequest) source = side_spec_read(job, job->request, error);
    MeasureRequest request = measure_request_for(job, only_checks ? GOAL_CHECK : GOAL_READ);
    request.sides[SIDE_A] = source;
    request.allows_unknown_params = leaves_params_to_gpu(job);
    request.reading = (ReadingRules){
        .warmups = json_int(asked, "warmup"),
        .rounds = (int64_t)json_number_or(asked, "repeat", 1),
        .seconds = json_number_or(asked, "max_time", request.reading.seconds),
        .isolates_variants = true,
    };
    g_autoptr(MeasureReport) report = source ? execute(&job->workspace, &request, error) : NULL;
    if (!report) {
        return false;
    }
    SideReport *side = &report->sides[SIDE_A];
    const bool may_have_gaps = is_broken(side) || (side->is_timed_by_default && !side->failure);
    return (!may_have_gaps || add_gaps(job, source, side, error)) &&
           job_finish_with(job, finish, report, error);
}

static bool run(Job *job, GError **error)
{
    return measure_and_finish(job, finish_run, error);
}

static bool exec(Job *job, GError **error)
{
    return measure_and_finish(job, finish_exec, error);
}

const JobKind run_job_kind = {
    .name = "run",
    .fields = run_fields,
    .accept = accept_request,
    .run = run,
    .summarise = summarise_results,
};

const JobKind exec_job_kind = {
    .name = "exec",
    .fields = run_fields,
    .accept = accept_request,
    .run = exec,
    .summarise = summarise_results,
};
