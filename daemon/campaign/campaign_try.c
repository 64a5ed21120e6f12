#include "base/files.h"
#include "campaign/attempt_outcome.h"
#include "campaign/campaign.h"
#include "campaign/campaign_jobs.h"
#include "campaign/step_summary.h"
#include "campaign/tree_diff.h"
#include "executors/execution.h"
#include "host/locks.h"
#include "jobs/checkpoint.h"
#include "jobs/recording.h"
#include "jobs/side_spec.h"
#include "jobs/tree.h"
#include "source/snapshot.h"
#include "store/campaigns.h"
#include "store/checkpoints.h"
#include "trace/findings.h"

/* An error differs from one seed to the next, so an approved one is given this much room. */
static const double approved_error_margin = 2;

static const Field try_fields[] = {
    {.name = "campaign", .type = FIELD_NAME, .is_required = true},
    {.name = "source", .type = FIELD_OBJECT, .inner = snapshot_fields, .is_required = true},
    {.name = "message", .type = FIELD_TEXT, .is_required = true},
    {.name = "prediction", .type = FIELD_NUMBER, .min = 1e-6, .max = 1e6},
    {.name = "tags", .type = FIELD_NAMES},
    {.name = "retry", .type = FIELD_FLAG},
    {.name = "again", .type = FIELD_FLAG},
    {.name = "counters", .type = FIELD_FLAG},
    {.name = "sanitize", .type = FIELD_FLAG},
    {.name = "keep_mixed", .type = FIELD_FLAG},
    {.name = "trade_off", .type = FIELD_TEXT},
    {.name = "max_time", .type = FIELD_NUMBER, .min = 0.001, .max = 86400},
    {.name = "kind", .type = FIELD_NAME},
    {0},
};

static const Json *editable_paths(const Json *campaign)
{
    return json_get(json_get(campaign, "settings"), "editable");
}

static bool may_try(const Json *campaign, const Json *request, GError **error)
{
    const Json *last = campaign_attempt(campaign, json_int(campaign, "attempts_used"));
    if (json_flag(request, "retry")) {
        const bool is_broken = outcome_is_broken(outcome_of(last));
        return (is_broken && !json_flag(last, "approved")) ||
               fail(error, ERROR_CONFLICT,
                    "only the last attempt can be retried, if it was wrong or did not build");
    }
    return json_text_is(campaign, "state", "open") ||
           fail(error, ERROR_STOPPED, "%s has stopped: %s; `warptrend opt extend` lets it go on",
                json_text(campaign, "name"), json_text(campaign, "stop_reason"));
}

static char *accept_request(Store *store, Json *request, GError **error)
{
    g_autoptr(Json) campaign = campaign_load(store, json_text(request, "campaign"), error);
    const Json *source = json_get(request, "source");
    if (!campaign || !snapshot_check(source, error) || !may_try(campaign, request, error)) {
        return NULL;
    }
    if (!editable_paths(campaign) && !json_text(source, "main")) {
        return fail_null(error, ERROR_INPUT,
                         "the campaign is of a file, so an attempt must be one too");
    }
    campaign_set_device(request, campaign);
    return g_strconcat("attempt at ", json_text(campaign, "name"), NULL);
}

typedef struct {
    Job *job;
    const Json *campaign;
    const Json *baseline;
    const Json *best;
    Json *record; /* for the store */
    char *kept_in;
    MeasureRequest request;
} Attempt;

static Json *tree_of(Store *store, const Json *attempt, GError **error)
{
    g_autoptr(Json) details = store_get_attempt_details(store, json_int(attempt, "id"), error);
    return json_object_get(json_get(details, "tree"));
}

static Json *make_tree(const Attempt *attempt, GError **error)
{
    Store *store = attempt->job->store;
    const Json *editable = editable_paths(attempt->campaign);
    g_autoptr(Json) uploaded = tree_store(store, json_get(attempt->job->request, "source"), error);
    if (!uploaded || !editable) {
        return g_steal_pointer(&uploaded);
    }
    g_autoptr(Json) original = tree_of(store, attempt->baseline, error);
    return original ? tree_overlay(original, uploaded, editable) : NULL;
}

static double approved_error(const Attempt *attempt)
{
    return approved_error_margin *
           json_number_or(json_get(attempt->best, "difference"), "max_relative", 0);
}

/* It is built as the baseline was. */
static Json *make_spec(const Attempt *attempt, GError **error)
{
    Store *store = attempt->job->store;
    g_autoptr(Json) baseline =
        store_get_checkpoint(store, json_int(attempt->baseline, "checkpoint"), error);
    Json *spec = json_get(baseline, "spec");
    Json *source = spec ? tree_load(store, json_get(attempt->record, "tree"), NULL, error) : NULL;
    if (!source) {
        return NULL;
    }
    json_set(spec, "source", source);
    json_set_format(spec, "label", "attempt %" PRId64, json_int(attempt->record, "number"));
    json_object_object_del(spec, "revision");
    /* Laid over the baseline, an uploaded link could have come to stand above its files. */
    return snapshot_check(source, error) ? json_object_get(spec) : NULL;
}

/* An output that differs by more than was approved makes it wrong, however fast it is. */
static void weigh_difference(const Attempt *attempt, Json *difference, Judgement *judgement,
                             Json *summary)
{
    if (!difference || judgement->outcome == OUTCOME_WRONG) {
        return;
    }
    if (json_number_or(difference, "max_relative", INFINITY) <= approved_error(attempt)) {
        /* The approved figure is handed on, so that the room does not grow with each attempt. */
        json_copy(summary, attempt->best, "difference");
        return;
    }
    json_set(summary, "difference", json_object_get(difference));
    if (judgement->outcome == OUTCOME_IMPROVED) {
        json_copy(summary, attempt->job->request, "trade_off");
    }
    g_autofree char *timing = judgement->reason;
    judgement->outcome = OUTCOME_WRONG;
    judgement->reason = g_strdup_printf("%s, but its output differs: %s", timing,
                                        json_text_or(difference, "reason", ""));
}

/* The best is measured anew beside each attempt, and only that reading goes with the verdict. */
static void add_figures(const Attempt *attempt, const MeasureReport *report, bool was_timed,
                        Json *summary)
{
    g_autoptr(GPtrArray) results = results_new();
    double logs = 0;
    EACH (const Compared, compared, was_timed ? report->compared : NULL) {
        Result *result = result_copy(compared->sides[SIDE_B]);
        result->estimate.median = compared->values[SIDE_B];
        g_ptr_array_add(results, result);
        logs += log(compared->values[SIDE_A]);
    }
    attempt_add_profile(summary, results);
    json_set_number(summary, "parent_value",
                    json_get(summary, "value") ? exp(logs / results->len) : NAN);
    JSON_EACH (finding, json_get(summary, "findings")) {
        json_set_flag(finding, "new",
                      !findings_include(json_get(attempt->best, "findings"), finding));
    }
    const Estimate ratio = was_timed ? report->mean : (Estimate){NAN, NAN, NAN};
    json_set_number(summary, "speedup", 1 / ratio.median);
    json_set_number(summary, "speedup_low", 1 / ratio.high);
    json_set_number(summary, "speedup_high", 1 / ratio.low);
    json_set_number(summary, "relative", json_number(attempt->best, "relative") * ratio.median);
}

static bool conclude(const Attempt *attempt, const Json *spec, const MeasureReport *report,
                     GError **error)
{
    const SideReport *candidate = &report->sides[SIDE_B];
    Judgement judgement = attempt_judge(report, json_flag(attempt->job->request, "keep_mixed"));
    Json *summary = json_add_object(attempt->record, "summary");
    weigh_difference(attempt, candidate->difference, &judgement, summary);
    add_figures(attempt, report, judgement.was_timed, summary);
    json_set_flag(summary, "mixed", judgement.is_mixed);
    json_set_text(summary, "reason", judgement.reason);
    json_set_text(attempt->record, "outcome", outcome_name(judgement.outcome));
    g_free(judgement.reason);
    if (judgement.outcome != OUTCOME_IMPROVED && !json_get(summary, "trade_off")) {
        return true;
    }
    int64_t checkpoint = 0;
    const bool is_added =
        checkpoint_add(attempt->job, spec, candidate, json_get(attempt->record, "tree"),
                       attempt->kept_in, &checkpoint, error);
    json_set_int(attempt->record, "checkpoint", checkpoint);
    return is_added;
}

static bool check_best(const MeasureReport *report, GError **error)
{
    g_autofree Failure *failure = measure_report_find_failure(report, SIDE_A);
    return !failure || fail(error, ERROR_FAILED,
                            "%s, the best so far, now fails, so nothing can be compared with it (a "
                            "failed review sets it aside): %s",
                            report->sides[SIDE_A].label, failure->reason);
}

static bool compare_with_best(Attempt *attempt, GError **error)
{
    Job *job = attempt->job;
    g_autoptr(Json) spec = make_spec(attempt, error);
    g_autoptr(SideRequest) candidate = spec ? side_spec_read(job, spec, error) : NULL;
    g_autoptr(SideRequest) best =
        candidate ? campaign_read_checkpoint(job, attempt->best, error) : NULL;
    g_autoptr(SideRequest) baseline =
        best ? campaign_read_checkpoint(job, attempt->baseline, error) : NULL;
    if (!baseline) {
        return false;
    }
    candidate->keep_in = attempt->kept_in;
    candidate->shared_data = json_text(baseline->kept.build, "shared_data");
    candidate->allowance =
        json_text(job->request, "trade_off") ? INFINITY : approved_error(attempt);
    attempt->request.sides[SIDE_A] = best;
    attempt->request.sides[SIDE_B] = candidate;
    attempt->request.definition = baseline;

    g_autoptr(MeasureReport) report = execute(&job->workspace, &attempt->request, error);
    Json *evidence = report && measure_report_check(report, error)
                         ? record_comparison(job, report, error)
                         : NULL;
    json_set(attempt->record, "evidence", evidence);
    return evidence && check_best(report, error) && conclude(attempt, spec, report, error);
}

static bool set_result(Job *job, int64_t id, bool is_repeat, GError **error)
{
    g_autoptr(Json) campaign =
        campaign_load(job->store, json_text(job->request, "campaign"), error);
    JSON_EACH (attempt, json_get(campaign, "attempts")) {
        Json *details = json_int(attempt, "id") == id
                            ? campaign_attempt_details(job->store, attempt, error)
                            : NULL;
        if (details) {
            job->result = json_object_new_object();
            json_set(job->result, "attempt", details);
            json_set_flag(job->result, "repeated", is_repeat);
            json_set(job->result, "campaign", json_object_get(campaign));
        }
    }
    if (campaign) {
        json_object_object_del(campaign, "attempts");
        json_object_object_del(campaign, "events");
    }
    return job->result != NULL;
}

static bool store_attempt(Job *job, void *record, GError **error)
{
    const int64_t id = json_int(record, "id");
    return store_finish_attempt(job->store, id, record, error) && set_result(job, id, false, error);
}

/* The prediction is on disk before anything is measured. */
static bool log_and_measure(Attempt *attempt, GError **error)
{
    Job *job = attempt->job;
    Json *record = attempt->record;
    const int64_t used = json_int(attempt->campaign, "attempts_used");
    g_autoptr(Json) before = tree_of(job->store, attempt->best, error);
    g_autoptr(Json) diff =
        before ? tree_diff(&job->workspace, job->store, before, json_get(record, "tree"), error)
               : NULL;
    json_merge(record, diff);
    json_set_int(record, "parent", json_int(attempt->best, "number"));
    json_set_int(record, "job", job->id);
    json_copy(record, job->request, "message");
    const bool is_retry = json_flag(job->request, "retry");
    json_set_int(record, "number", is_retry ? used : used + 1);
    const bool keeps_tags = is_retry && !json_get(job->request, "tags");
    json_copy(record, keeps_tags ? campaign_attempt(attempt->campaign, used) : job->request,
              "tags");
    json_copy(record, job->request, "prediction");
    int64_t id = 0;
    attempt->kept_in = diff ? checkpoint_make_directory(job, error) : NULL;
    const bool has_begun =
        attempt->kept_in &&
        store_begin_attempt(job->store, json_int(attempt->campaign, "id"), record, &id, error);
    json_set_int(record, "id", id);
    const bool finished = has_begun && compare_with_best(attempt, error) &&
                          job_finish_with(job, store_attempt, record, error);
    if (attempt->kept_in && !(finished && json_get(record, "checkpoint"))) {
        remove_tree(attempt->kept_in);
    }
    g_free(attempt->kept_in);
    return finished;
}

static bool try_locked(Job *job, GError **error)
{
    g_autoptr(Json) campaign =
        campaign_load(job->store, json_text(job->request, "campaign"), error);
    if (!campaign || !may_try(campaign, job->request, error)) {
        return false;
    }
    const bool measures_again =
        json_flag(job->request, "again") || json_flag(job->request, "counters") ||
        json_flag(job->request, "sanitize") || json_flag(job->request, "keep_mixed") ||
        json_text(job->request, "trade_off");
    g_autoptr(Json) record = json_object_new_object();
    Attempt attempt = {
        .job = job,
        .campaign = campaign,
        .baseline = campaign_attempt(campaign, 0),
        .best = json_get(campaign, "best"),
        .record = record,
        .request = campaign_prepare_comparison(job, campaign, PRECISION_ATTEMPT),
    };
    Json *tree = make_tree(&attempt, error);
    json_set(record, "tree", tree);
    int64_t earlier = 0;
    if (!tree || !store_find_tried(job->store, json_int(campaign, "id"), tree, &earlier, error)) {
        return false;
    }
    if (earlier && !measures_again) {
        return set_result(job, earlier, true, error);
    }
    return log_and_measure(&attempt, error);
}

static bool run(Job *job, GError **error)
{
    g_autoptr(Json) campaign =
        store_find_campaign(job->store, json_text(job->request, "campaign"), error);
    const int64_t id = json_int(campaign, "id");
    g_autofree char *name = g_strdup_printf("campaign-%" PRId64, id);
    g_autoptr(Lock) lock =
        campaign ? lock_in_data(&job->workspace, name, "this campaign", error) : NULL;
    if (!lock || !store_abandon_attempts(job->store, id, error)) {
        return false;
    }
    const bool succeeded = try_locked(job, error);
    return store_abandon_attempts(job->store, id, succeeded ? error : NULL) && succeeded;
}

const JobKind campaign_try_kind = {
    .name = "opt-try",
    .fields = try_fields,
    .accept = accept_request,
    .run = run,
    .summarise = summarise_try,
};
