#include "jobs/compare_job.h"

#include "frontends/selection.h"
#include "measure/comparison.h"
#include "measure/side_spec.h"

static const double default_noise_seconds = 10;

static const Field noise_fields[] = {
    {.name = "a", .type = FIELD_OBJECT, .inner = side_fields, .is_required = true},
    {.also = comparing_fields},
};

static const Field compare_fields[] = {
    {.name = "b", .type = FIELD_OBJECT, .inner = side_fields, .is_required = true},
    {.also = noise_fields},
};

static char *accept_noise(Store *store, Json *request, GError **error)
{
    Json *a = json_get(request, "a");
    char *label =
        selection_accept_params(request, error) ? side_spec_accept(store, a, error) : NULL;
    if (label && side_spec_runs_command(store, a)) {
        job_leave_device_open(request);
    }
    return label;
}

static char *accept_compare(Store *store, Json *request, GError **error)
{
    g_autofree char *a = accept_noise(store, request, error);
    g_autofree char *b = a ? side_spec_accept(store, json_get(request, "b"), error) : NULL;
    if (b && side_spec_runs_command(store, json_get(request, "a")) !=
                 side_spec_runs_command(store, json_get(request, "b"))) {
        return fail_null(
            error, ERROR_INPUT,
            "a file and a command are timed in different ways, and cannot be compared");
    }
    return b ? g_strdup_printf("%s against %s", b, a) : NULL;
}

static bool compare(Job *job, const char *b_key, const ComparisonRules *rules, GError **error)
{
    g_autoptr(Side) a = side_open(job, json_get(job->request, "a"), NULL, error);
    if (!a) {
        return false;
    }
    comparison_choose_device(job, a);
    g_autoptr(Side) b = side_open(job, json_get(job->request, b_key), NULL, error);
    if (b && a->catalog && json_text_is(b->build, "library", json_text(a->build, "library"))) {
        b->defining = a; /* saves preparing every case twice */
    }
    job->result = b ? comparison_run(job, a, b, rules, error) : NULL;
    return job->result != NULL;
}

static bool run_compare(Job *job, GError **error)
{
    return compare(job, "b", &(ComparisonRules){.may_rename = true}, error);
}

static bool run_noise(Job *job, GError **error)
{
    const double seconds = json_number_or(job->request, "max_time", default_noise_seconds);
    json_set_number(job->request, "max_time", seconds);
    if (!compare(job, "a", &(ComparisonRules){.uses_all_time = true}, error)) {
        return false;
    }
    /* A change moves the whole interval, and is seen once its far end has passed 1. */
    double largest = 0;
    JSON_EACH (item, json_get(job->result, "comparisons")) {
        const double low = json_number(item, "low");
        const double high = json_number(item, "high");
        const double smallest_change = isnan(high - low) ? NAN : fmax(high - 1, 1 - low);
        json_set_number(item, "smallest_change", smallest_change);
        largest = isnan(smallest_change + largest) ? NAN : fmax(largest, smallest_change);
    }
    json_set_number(job->result, "smallest_change", largest);
    return true;
}

const JobKind compare_job_kind = {"compare", compare_fields, accept_compare, run_compare};
const JobKind noise_job_kind = {"noise", noise_fields, accept_noise, run_noise};
