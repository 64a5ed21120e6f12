#include "campaign/step_summary.h"

#include "base/wording.h"
#include "campaign/attempt_outcome.h"
#include "campaign/campaign.h"
#include "jobs/verdicts.h"
#include "store/campaigns.h"

static bool name_step(Store *store, const StoredJob *job, JobSummary *summary, GError **error)
{
    g_autoptr(Json) steps = store_find_step(store, job->id, error);
    const Json *step = json_at(steps, 0);
    summary->campaign = g_strdup(json_text(step, "campaign"));
    summary->attempt = json_get(step, "attempt") ? json_int(step, "attempt") : -1;
    return steps != NULL;
}

bool summarise_start(Store *store, const StoredJob *job, JobSummary *summary, GError **error)
{
    const Json *baseline = json_get(json_get(job->result, "campaign"), "best");
    g_autofree char *value =
        value_text(json_number(baseline, "value"), json_text(baseline, "unit"));
    if (baseline) {
        job_summary_set_verdict(summary, outcome_name(OUTCOME_BASELINE), "the baseline %s%s",
                                json_get(baseline, "value") ? "measures " : "is stored",
                                json_get(baseline, "value") ? value : "");
    } else if (job->is_done) {
        const Status status = status_from_name(json_text(job->result, "outcome"));
        job_summary_set_verdict(summary, status_name(status),
                                "the baseline %s, so no campaign was started",
                                status_predicate(status, 1));
    }
    return name_step(store, job, summary, error);
}

/* `timing` has the speed-up, if there is one, over `rival`. */
static char *describe_timing(const Json *attempt, const Json *timing, const char *rival)
{
    if (!json_get(timing, "speedup")) {
        const Status status =
            outcome_of(attempt) == OUTCOME_WRONG ? STATUS_WRONG : STATUS_BUILD_FAILED;
        return outcome_is_broken(outcome_of(attempt))
                   ? g_strdup(status_predicate(status, 1))
                   : g_strdup_printf("has no ratio to %s", rival);
    }
    g_autofree char *speedup = speedup_with_interval(timing);
    return g_strdup_printf("has %s the speed of %s%s", speedup, rival,
                           outcome_of(attempt) == OUTCOME_WRONG ? ", but its output is not right"
                                                                : "");
}

static const char *describe_fate(const Json *attempt)
{
    switch (attempt_fate(attempt)) {
    case FATE_FAILED_REVIEW:
        return "; it failed review";
    case FATE_SET_ASIDE:
        return "; it was built on a failed checkpoint";
    case FATE_APPROVED:
        return "; it was approved as a trade-off";
    case FATE_TRADE_OFF:
        return "; it is proposed as a trade-off";
    case FATE_MIXED:
        return "; some cases are faster and some slower";
    case FATE_AS_MEASURED:
        break;
    }
    return "";
}

/* The attempt as it stands today: a review may have come since the job ended. */
static Json *load_attempt(Store *store, const JobSummary *summary, int64_t id, GError **error)
{
    g_autoptr(Json) campaign = campaign_load(store, summary->campaign, error);
    JSON_EACH (attempt, json_get(campaign, "attempts")) {
        if (json_int(attempt, "id") == id) {
            return json_object_get(attempt);
        }
    }
    return campaign ? fail_null(error, ERROR_FAILED, "the job's attempt is not in the log") : NULL;
}

static void tell(const Json *attempt, const Json *timing, int64_t rival, const char *preface,
                 JobSummary *summary)
{
    g_autofree char *rival_name =
        rival ? g_strdup_printf("attempt %" PRId64, rival) : g_strdup("the baseline");
    g_autofree char *found = describe_timing(attempt, timing, rival_name);
    job_summary_set_verdict(summary, attempt_standing(attempt), "%sattempt %" PRId64 " %s%s",
                            preface, summary->attempt, found, describe_fate(attempt));
}

bool summarise_try(Store *store, const StoredJob *job, JobSummary *summary, GError **error)
{
    if (!name_step(store, job, summary, error)) {
        return false;
    }
    const Json *tried = json_get(job->result, "attempt");
    if (!tried || !summary->campaign) {
        return true;
    }
    summary->attempt = json_int(tried, "number");
    if (summary->attempt == 0) {
        job_summary_set_verdict(summary, outcome_name(OUTCOME_BASELINE),
                                "this source is the baseline's");
        return true;
    }
    g_autoptr(Json) attempt = load_attempt(store, summary, json_int(tried, "id"), error);
    if (attempt) {
        const char *preface =
            json_flag(job->result, "repeated") ? "this source was tried before: " : "";
        tell(attempt, attempt, json_int(attempt, "parent"), preface, summary);
    }
    return attempt != NULL;
}

bool summarise_report(Store *store, const StoredJob *job, JobSummary *summary, GError **error)
{
    if (!name_step(store, job, summary, error)) {
        return false;
    }
    if (!job->is_done || !summary->campaign) {
        return true;
    }
    summary->attempt = json_int(job->result, "best");
    if (summary->attempt == 0) {
        job_summary_set_verdict(summary, outcome_name(OUTCOME_BASELINE), "no attempt was kept");
        return true;
    }
    /* The best is the last that helped. */
    const Json *helped = json_get(job->result, "helped");
    const int64_t id = json_int(json_at(helped, json_length(helped) - 1), "id");
    g_autoptr(Json) attempt = load_attempt(store, summary, id, error);
    if (attempt) {
        tell(attempt, json_get(job->result, "final"), 0, "measured directly, ", summary);
    }
    return attempt != NULL;
}
