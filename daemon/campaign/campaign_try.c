#include "base/files.h"
#include "campaign/attempt_outcome.h"
#include "campaign/campaign.h"
#include "campaign/campaign_jobs.h"
#include "host/locks.h"
#include "measure/comparison.h"
#include "source/snapshot.h"
#include "source/tree.h"
#include "source/tree_diff.h"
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
        const bool is_broken =
            json_text_is(last, "outcome", "wrong") || json_text_is(last, "outcome", "build-failed");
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
        return fail_null(error, ERROR_INPUT, "the source must name its main file");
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

static Side *open_attempt(const Attempt *attempt, GError **error)
{
    Job *job = attempt->job;
    g_autoptr(Json) baseline =
        store_get_checkpoint(job->store, json_int(attempt->baseline, "checkpoint"), error);
    Json *spec = json_get(baseline, "spec");
    Json *source =
        spec ? tree_load(job->store, json_get(attempt->record, "tree"), NULL, error) : NULL;
    if (!source) {
        return NULL;
    }
    g_autofree char *label =
        g_strdup_printf("attempt %" PRId64, json_int(attempt->record, "number"));
    json_set(spec, "source", source);
    json_set_text(spec, "label", label);
    json_object_object_del(spec, "revision");
    /* Laid over the baseline, an uploaded link could have come to stand above its files. */
    g_autoptr(Side) side =
        snapshot_check(source, error) ? side_open(job, spec, attempt->kept_in, error) : NULL;
    const char *shared = json_text(json_get(baseline, "build"), "shared_data");
    if (side && shared && !json_text_is(side->environment, "shared_data", shared)) {
        return fail_null(error, ERROR_CONFLICT,
                         "the shared data is no longer the baseline's: restore it, or start a new "
                         "campaign");
    }
    return g_steal_pointer(&side);
}

static double approved_error(const Attempt *attempt)
{
    return approved_error_margin *
           json_number_or(json_get(attempt->best, "difference"), "max_relative", 0);
}

static bool best_still_passes(const Side *best, const Json *comparison, GError **error)
{
    JSON_EACH (item, json_get(comparison, "comparisons")) {
        if (json_text_is(item, "failed_side", "a")) {
            return fail(error, ERROR_FAILED,
                        "%s, the best so far, now fails, so nothing can be compared with it (a "
                        "failed review sets it aside): %s",
                        json_text(best->spec, "label"), json_text_or(item, "reason", ""));
        }
    }
    return true;
}

static void check_skipped_checks(const Side *best, const Side *candidate, Json *summary)
{
    json_object_object_foreach (candidate->skipped_checks, label, flag) {
        (void)flag;
        if (!json_get(best->skipped_checks, label)) {
            g_autofree char *reason = g_strdup_printf("it skips the check case \"%s\"", label);
            json_set_text(summary, "outcome", "wrong");
            json_set_text(summary, "reason", reason);
        }
    }
}

/* An output that differs by more than was approved makes it wrong, however fast it is. */
static void weigh_difference(const Attempt *attempt, const Side *candidate, Json *summary)
{
    const Json *difference = candidate->difference;
    if (!difference || json_text_is(summary, "outcome", "wrong")) {
        return;
    }
    if (json_number_or(difference, "max_relative", INFINITY) <= approved_error(attempt)) {
        /* The approved figure is handed on, so that the room does not grow with each attempt. */
        json_copy(summary, attempt->best, "difference");
        return;
    }
    json_set(summary, "difference", json_object_get(candidate->difference));
    if (json_text_is(summary, "outcome", "improved")) {
        json_copy(summary, attempt->job->request, "trade_off");
    }
    g_autofree char *reason =
        g_strdup_printf("%s, but its output differs: %s", json_text(summary, "reason"),
                        json_text_or(difference, "reason", ""));
    json_set_text(summary, "outcome", "wrong");
    json_set_text(summary, "reason", reason);
}

static bool conclude(const Attempt *attempt, const Side *best, const Side *candidate,
                     Json *comparison, GError **error)
{
    Json *summary = attempt_outcome(comparison, json_flag(attempt->job->request, "keep_mixed"));
    json_set(attempt->record, "summary", summary);
    json_set(attempt->record, "evidence", json_object_get(comparison));
    if (json_get(summary, "speedup")) {
        check_skipped_checks(best, candidate, summary);
    }
    weigh_difference(attempt, candidate, summary);
    g_autoptr(Json) results = json_object_new_array();
    JSON_EACH (item, json_get(summary, "speedup") ? json_get(comparison, "comparisons") : NULL) {
        json_append(results, json_object_get(json_get(item, "b")));
    }
    attempt_add_profile(summary, results);
    JSON_EACH (finding, json_get(summary, "findings")) {
        json_set_flag(finding, "new",
                      !findings_include(json_get(attempt->best, "findings"), finding));
    }
    json_set_number(summary, "relative",
                    json_number(attempt->best, "relative") / json_number(summary, "speedup"));
    json_copy(attempt->record, summary, "outcome");
    json_object_object_del(summary, "outcome");
    if (!json_text_is(attempt->record, "outcome", "improved") && !json_get(summary, "trade_off")) {
        return true;
    }
    int64_t checkpoint = 0;
    const bool added = side_add_checkpoint(candidate, json_get(attempt->record, "tree"),
                                           attempt->kept_in, &checkpoint, error);
    json_set_int(attempt->record, "checkpoint", checkpoint);
    return added;
}

static bool measure(const Attempt *attempt, GError **error)
{
    Job *job = attempt->job;
    g_autoptr(Side) candidate = open_attempt(attempt, error);
    g_autoptr(Side) best = candidate ? campaign_open_checkpoint(job, attempt->best, error) : NULL;
    if (!best || !campaign_match_compilers(&best, attempt->best, candidate, error)) {
        return false;
    }
    g_autoptr(Side) baseline =
        best->command ? NULL : campaign_open_checkpoint(job, attempt->baseline, error);
    if (!best->command && (!baseline || baseline->failure)) {
        return baseline && fail(error, ERROR_FAILED, "the baseline no longer builds");
    }
    if (baseline) {
        best->defining = candidate->defining = baseline;
    }
    candidate->allowance =
        json_text(job->request, "trade_off") ? INFINITY : approved_error(attempt);
    const ComparisonRules rules = {.stops_at_failure = true, .min_rounds = baseline ? 20 : 0};
    g_autoptr(Json) comparison = comparison_run(job, best, candidate, &rules, error);
    return comparison && best_still_passes(best, comparison, error) &&
           conclude(attempt, best, candidate, comparison, error);
}

/* The prediction is on disk before anything is measured. */
static bool log_and_measure(Attempt *attempt, GError **error)
{
    Job *job = attempt->job;
    Json *record = attempt->record;
    const int64_t used = json_int(attempt->campaign, "attempts_used");
    g_autoptr(Json) before = tree_of(job->store, attempt->best, error);
    g_autoptr(Json) diff = before ? tree_diff(job, before, json_get(record, "tree"), error) : NULL;
    json_merge(record, diff);
    json_set_int(record, "number", used + !json_flag(job->request, "retry"));
    json_set_int(record, "parent", json_int(attempt->best, "number"));
    json_set_int(record, "job", job->id);
    json_copy(record, job->request, "message");
    json_copy(record, job->request, "tags");
    json_copy(record, job->request, "prediction");
    int64_t id;
    attempt->kept_in = diff ? side_make_kept_directory(job, error) : NULL;
    const bool finished =
        attempt->kept_in &&
        store_begin_attempt(job->store, json_int(attempt->campaign, "id"), record, &id, error) &&
        measure(attempt, error) && store_finish_attempt(job->store, id, record, error);
    if (attempt->kept_in && !(finished && json_get(record, "checkpoint"))) {
        remove_tree(attempt->kept_in);
    }
    g_free(attempt->kept_in);
    json_set_int(record, "id", finished ? id : 0);
    return finished;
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
    campaign_apply_settings(job, campaign);
    g_autoptr(Json) record = json_object_new_object();
    Attempt attempt = {job,    campaign, campaign_attempt(campaign, 0), json_get(campaign, "best"),
                       record, NULL};
    Json *tree = make_tree(&attempt, error);
    json_set(record, "tree", tree);
    int64_t earlier = 0;
    if (!tree || !store_find_tried(job->store, json_int(campaign, "id"), tree, &earlier, error)) {
        return false;
    }
    if (earlier && !measures_again) {
        return set_result(job, earlier, true, error);
    }
    return log_and_measure(&attempt, error) &&
           set_result(job, json_int(record, "id"), false, error);
}

static bool run(Job *job, GError **error)
{
    g_autoptr(Json) campaign =
        store_find_campaign(job->store, json_text(job->request, "campaign"), error);
    const int64_t id = json_int(campaign, "id");
    g_autofree char *name = g_strdup_printf("campaign-%" PRId64, id);
    g_autoptr(Lock) lock = campaign ? lock_in_data(job, name, "this campaign", error) : NULL;
    if (!lock || !store_abandon_attempts(job->store, id, error)) {
        return false;
    }
    const bool succeeded = try_locked(job, error);
    return store_abandon_attempts(job->store, id, succeeded ? error : NULL) && succeeded;
}

const JobKind campaign_try_kind = {"opt-try", try_fields, accept_request, run};
