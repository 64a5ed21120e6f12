#include "jobs/compare_job.h"

#include "executors/execution.h"
#include "frontends/selection.h"
#include "jobs/measuring.h"
#include "jobs/recording.h"
#include "jobs/side_spec.h"
#include "jobs/verdicts.h"

static const double default_noise_seconds = 10;

static const Field noise_fields[] = {
    {.name = "a", .type = FIELD_OBJECT, .inner = side_fields, .is_required = true},
    {.also = comparing_fields},
};

static const Field compare_fields[] = {
    {.name = "b", .type = FIELD_OBJECT, .inner = side_fields, .is_required = true},
    {.name = "by_name", .type = FIELD_FLAG},
    {.name = "skip_identical", .type = FIELD_FLAG},
    {.also = noise_fields},
};

static const FrontEnd *accept_side(Store *store, Json *request, const char *key, GError **error)
{
    return selection_accept_params(request, error)
               ? side_spec_accept(store, json_get(request, key), request, error)
               : NULL;
}

static const char *label_of(const Json *request, const char *key)
{
    return json_text(json_get(request, key), "label");
}

static char *accept_noise(Store *store, Json *request, GError **error)
{
    return accept_side(store, request, "a", error) ? g_strdup(label_of(request, "a")) : NULL;
}

static char *accept_compare(Store *store, Json *request, GError **error)
{
    const FrontEnd *a = accept_side(store, request, "a", error);
    const FrontEnd *b = a ? accept_side(store, request, "b", error) : NULL;
    if (b && a != b) {
        return fail_null(error, ERROR_INPUT,
                         "%s and %s are timed in different ways, and cannot be compared", a->name,
                         b->name);
    }
    return b ? g_strdup_printf("%s against %s", label_of(request, "b"), label_of(request, "a"))
             : NULL;
}

/* By name, cases that only one side has are an answer too; but not two sides with none. */
static bool check_common(const MeasureReport *report, bool is_by_name, GError **error)
{
    const SideReport *a = &report->sides[SIDE_A];
    const SideReport *b = &report->sides[SIDE_B];
    const bool is_answered = is_by_name ? !a->why_empty || !b->why_empty : report->rounds > 0;
    if (is_answered || a->failure || b->failure) {
        return true;
    }
    if (a->why_empty || b->why_empty) {
        return failure_to_error(a->why_empty ? a->why_empty : b->why_empty, error);
    }
    return fail(error, ERROR_INPUT,
                "the two sides have no case in common: their benchmarks, variants, params, units "
                "or methods differ");
}

static bool compare(Job *job, const char *b_key, MeasureRequest *request, Finisher finish,
                    GError **error)
{
    g_autoptr(SideRequest) a = side_spec_read(job, json_get(job->request, "a"), error);
    g_autoptr(SideRequest) b = a ? side_spec_read(job, json_get(job->request, b_key), error) : NULL;
    const bool is_by_name = json_flag(job->request, "by_name");
    request->sides[SIDE_A] = a;
    request->sides[SIDE_B] = b;
    request->settings.may_take_cpu = !json_get(job->request, "device");
    request->settings.pairs_models = !is_by_name;
    request->comparison.may_rename = !is_by_name;
    request->comparison.skips_identical = json_flag(job->request, "skip_identical");
    g_autoptr(MeasureReport) report = b ? execute(&job->workspace, request, error) : NULL;
    const bool is_skipped = report && report->is_identical && request->comparison.skips_identical;
    return report && measure_report_check(report, error) &&
           (is_skipped || check_common(report, is_by_name, error)) &&
           job_finish_with(job, finish, report, error);
}

static bool finish_compare(Job *job, void *report, GError **error)
{
    job->result = record_comparison(job, report, error);
    return job->result != NULL;
}

static bool run_compare(Job *job, GError **error)
{
    MeasureRequest request = measure_request_for(job, GOAL_COMPARE);
    return compare(job, "b", &request, finish_compare, error);
}

/* A change moves the whole interval, and is seen once its far end has passed 1. */
static double smallest_change(const Compared *compared)
{
    const Estimate ratio = compared->ratio;
    if (isnan(ratio.high - ratio.low)) {
        return compared->verdict == VERDICT_SAME ? 0 : NAN;
    }
    return fmax(ratio.high - 1, 1 - ratio.low);
}

static bool finish_noise(Job *job, void *context, GError **error)
{
    const MeasureReport *report = context;
    if (!finish_compare(job, context, error)) {
        return false;
    }
    double largest = report->compared->len > 0 ? 0 : NAN;
    EACH (const Compared, compared, report->compared) {
        const double own = smallest_change(compared);
        json_set_number(json_at(json_get(job->result, "comparisons"), compared_index),
                        "smallest_change", own);
        largest = isnan(own + largest) ? NAN : fmax(largest, own);
    }
    json_set_number(job->result, "smallest_change", largest);
    return true;
}

static bool run_noise(Job *job, GError **error)
{
    MeasureRequest request = measure_request_for(job, GOAL_COMPARE);
    request.comparison.max_time = json_number_or(job->request, "max_time", default_noise_seconds);
    request.comparison.uses_all_time = true;
    return compare(job, "a", &request, finish_noise, error);
}

const JobKind compare_job_kind = {
    .name = "compare",
    .fields = compare_fields,
    .accept = accept_compare,
    .run = run_compare,
    .summarise = summarise_comparison,
};

const JobKind noise_job_kind = {
    .name = "noise",
    .fields = noise_fields,
    .accept = accept_noise,
    .run = run_noise,
    .summarise = summarise_noise,
};
