#include "campaign/campaign_report.h"

#include "campaign/campaign.h"
#include "campaign/campaign_jobs.h"
#include "campaign/step_summary.h"
#include "executors/execution.h"
#include "jobs/recording.h"
#include "store/campaigns.h"

/* Either may have params of its own tuning. */
static bool is_same_input(const Json *a, const Json *b)
{
    json_object_object_foreach (json_get(a, "params"), name, value) {
        Json *other = json_get(json_get(b, "params"), name);
        if (other && !json_object_equal(value, other)) {
            return false;
        }
    }
    return json_text_is(a, "unit", json_text(b, "unit"));
}

/* Against the best of the CPU's results on the same input, or NaN. */
static double speedup_over_cpu(const Json *on_cpu, const Json *result)
{
    const char *benchmark = json_text(result, "benchmark");
    bool has_benchmark = false;
    JSON_EACH (rival, on_cpu) {
        has_benchmark |= json_text_is(rival, "benchmark", benchmark);
    }
    double speedup = NAN;
    JSON_EACH (rival, on_cpu) {
        if ((!has_benchmark || json_text_is(rival, "benchmark", benchmark)) &&
            is_same_input(result, rival)) {
            const double ratio = json_number(rival, "value") / json_number(result, "value");
            speedup = fmin(speedup, json_flag(rival, "higher_is_better") ? 1 / ratio : ratio);
        }
    }
    return speedup;
}

static Json *describe_case(const Json *campaign, const Json *result)
{
    static const char *const keys[] = {"benchmark", "variant", "params", "metric", "unit", "value"};
    Json *item = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        json_copy(item, result, keys[i]);
    }
    json_set_number(item, "speedup_over_cpu",
                    speedup_over_cpu(json_get(campaign, "cpu_reference"), result));
    return item;
}

static void set_speedup(Json *to, const Json *compared)
{
    json_copy(to, compared, "verdict");
    campaign_set_speedup(to, compared);
}

static Json *describe_final(const Json *campaign, const Json *comparison)
{
    Json *final = json_object_new_object();
    json_set_int(final, "attempt", json_int(json_get(campaign, "best"), "number"));
    set_speedup(final, json_get(comparison, "geometric_mean"));
    json_copy(final, comparison, "rounds");
    Json *cases = json_add_array(final, "cases");
    JSON_EACH (compared, json_get(comparison, "comparisons")) {
        Json *item = describe_case(campaign, json_get(compared, "b"));
        json_set_number(item, "baseline_value", json_number(json_get(compared, "a"), "value"));
        set_speedup(item, compared);
        json_append(cases, item);
    }
    return final;
}

static void sort_log(const Json *campaign, Json *report)
{
    Json *helped = json_add_array(report, "helped");
    Json *did_not_help = json_add_array(report, "did_not_help");
    Json *predictions = json_add_array(report, "predictions");
    Json *trade_offs = json_add_array(report, "trade_offs");
    for (int64_t number = 1; number <= json_int(campaign, "attempts_used"); number++) {
        Json *attempt = campaign_attempt(campaign, number);
        json_append(json_flag(attempt, "kept") ? helped : did_not_help, json_object_get(attempt));
        if (json_get(attempt, "prediction")) {
            json_append(predictions, json_object_get(attempt));
        }
        if (json_get(attempt, "trade_off")) {
            json_append(trade_offs, json_object_get(attempt));
        }
    }
    Json *reviews = json_add_array(report, "reviews");
    Json *notes = json_add_array(report, "notes");
    JSON_EACH (event, json_get(campaign, "events")) {
        const bool is_review =
            json_text_is(event, "kind", "review") || json_text_is(event, "kind", "approval");
        json_append(is_review ? reviews : notes, json_object_get(event));
    }
}

static Json *details_of(Store *store, const Json *attempt, GError **error)
{
    return store_get_attempt_details(store, json_int(attempt, "id"), error);
}

Json *campaign_report(Store *store, const char *name, GError **error)
{
    static const char *const keys[] = {"name",        "project",       "benchmark",
                                       "device_name", "created",       "state",
                                       "stop_reason", "attempts_used", "cpu_reference"};
    g_autoptr(Json) campaign = campaign_load(store, name, error);
    g_autoptr(Json) baseline =
        campaign ? details_of(store, campaign_attempt(campaign, 0), error) : NULL;
    g_autoptr(Json) best = baseline ? details_of(store, json_get(campaign, "best"), error) : NULL;
    if (!best) {
        return NULL;
    }
    Json *report = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        json_copy(report, campaign, keys[i]);
    }
    json_set_int(report, "best", json_int(json_get(campaign, "best"), "number"));
    Json *cases = json_add_array(report, "baseline");
    JSON_EACH (result, json_get(json_get(baseline, "evidence"), "results")) {
        json_append(cases, describe_case(campaign, result));
    }
    const Json *final = json_get(best, "final");
    json_set(report, "final", final ? describe_final(campaign, final) : NULL);
    sort_log(campaign, report);
    return report;
}

typedef struct {
    const MeasureReport *report;
    int64_t attempt;
} Final;

static bool store_final(Job *job, void *context, GError **error)
{
    const Final *final = context;
    g_autoptr(Json) comparison = record_comparison(job, final->report, error);
    if (comparison && store_set_final(job->store, final->attempt, comparison, error)) {
        job->result = campaign_report(job->store, json_text(job->request, "campaign"), error);
    }
    return job->result != NULL;
}

/* The attempts' gains were each chosen for being high, so their product would flatter. */
static bool measure_final(Job *job, const Json *campaign, GError **error)
{
    const Json *attempt = json_get(campaign, "best");
    MeasureRequest request = campaign_prepare_comparison(job, campaign, PRECISION_REPORT);
    g_autoptr(SideRequest) baseline =
        campaign_read_checkpoint(job, campaign_attempt(campaign, 0), error);
    g_autoptr(SideRequest) best = baseline ? campaign_read_checkpoint(job, attempt, error) : NULL;
    request.sides[SIDE_A] = request.definition = baseline;
    request.sides[SIDE_B] = best;
    g_autoptr(MeasureReport) report = best ? execute(&job->workspace, &request, error) : NULL;
    if (!report || !measure_report_check(report, error)) {
        return false;
    }
    for (SideIndex side = 0; side < SIDES; side++) {
        g_autofree Failure *failure = measure_report_find_failure(report, side);
        if (failure) {
            return fail(error, ERROR_FAILED, "%s now fails: %s", report->sides[side].label,
                        failure->reason);
        }
    }
    return job_finish_with(job, store_final, &(Final){report, json_int(attempt, "id")}, error);
}

static bool lacks_final(const Json *campaign)
{
    return json_int(json_get(campaign, "best"), "number") > 0 &&
           !json_flag(campaign, "speedup_is_direct");
}

static bool renew(Store *store, Json *request, GError **error)
{
    /* These came from the campaign, and a request may not name them. */
    json_object_object_del(request, "device");
    json_object_object_del(request, "may_take_gpu");
    g_autoptr(Json) campaign = campaign_load(store, json_text(request, "campaign"), error);
    return campaign && (lacks_final(campaign) ||
                        fail(error, ERROR_CONFLICT, "the report has nothing left to measure"));
}

static bool run(Job *job, GError **error)
{
    const char *name = json_text(job->request, "campaign");
    g_autoptr(Json) campaign = campaign_load(job->store, name, error);
    if (!campaign || lacks_final(campaign)) {
        return campaign && measure_final(job, campaign, error);
    }
    job->result = campaign_report(job->store, name, error);
    return job->result != NULL;
}

static char *accept_request(Store *store, Json *request, GError **error)
{
    g_autoptr(Json) campaign = store_find_campaign(store, json_text(request, "campaign"), error);
    campaign_set_device(request, campaign);
    return campaign ? g_strconcat("report on ", json_text(campaign, "name"), NULL) : NULL;
}

static const Field report_fields[] = {
    {.name = "campaign", .type = FIELD_NAME, .is_required = true},
    {.name = "max_time", .type = FIELD_NUMBER, .min = 0.001, .max = 86400},
    {.name = "kind", .type = FIELD_NAME},
    {0},
};

const JobKind campaign_report_kind = {
    .name = "opt-report",
    .fields = report_fields,
    .accept = accept_request,
    .run = run,
    .summarise = summarise_report,
    .renew = renew,
};
