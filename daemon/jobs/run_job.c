#include "jobs/run_job.h"

#include "base/times.h"
#include "frontends/file/build.h"
#include "frontends/file/tester.h"
#include "frontends/selection.h"
#include "host/devices.h"
#include "host/locks.h"
#include "source/git.h"
#include "source/recipe.h"
#include "source/snapshot.h"
#include "source/source.h"
#include "store/runs.h"
#include "store/series.h"

static const Field run_fields[] = {
    {.name = "benchmark", .type = FIELD_NAME},
    {.name = "source", .type = FIELD_OBJECT, .inner = snapshot_fields},
    {.name = "revision", .type = FIELD_OBJECT, .inner = revision_fields},
    {.name = "build", .type = FIELD_OBJECT, .inner = recipe_fields},
    {.name = "check_only", .type = FIELD_FLAG},
    {.name = "allow_empty", .type = FIELD_FLAG},
    {.also = measuring_fields},
};

Json *run_document_new(const Job *job, const Json *revision)
{
    Json *document = json_object_new_object();
    json_merge(document, revision);
    json_copy(document, job->request, "project");
    json_set(document, "time", time_to_json(g_get_real_time()));
    json_set_text(document, "device", json_text(job->device, "name"));
    json_set(document, "environment", devices_environment(job->device));
    json_add_array(document, "results");
    return document;
}

static Json *new_result(Json *run, Json *results)
{
    Json *result = json_object_new_object();
    json_set(result, "run", json_object_get(run));
    json_set(result, "results", json_object_get(results));
    return result;
}

Json *run_document_store(Job *job, Json *document, GError **error)
{
    g_autoptr(Json) stored = store_add_run(job->store, document, job->id, error);
    g_autoptr(Json) results =
        stored ? store_list_results(job->store, json_int(stored, "id"), true, error) : NULL;
    return results ? new_result(json_get(stored, "id"), results) : NULL;
}

static bool finish(Job *job, Json *document, GError **error)
{
    Json *results = json_get(document, "results");
    if (json_length(results) > 0 && !json_flag(job->request, "check_only")) {
        job->result = run_document_store(job, document, error);
        return job->result != NULL;
    }
    JSON_EACH (result, results) {
        json_set(result, "value", NULL);
    }
    job->result = new_result(NULL, results);
    return true;
}

/* A build that fails names no series, so the gap goes into those that the benchmark has had. */
static bool record_build_failure(Job *job, Json *document, const char *message, GError **error)
{
    g_autofree char *name = source_accept(job->request, NULL);
    g_autofree char *method = tester_method(job);
    const SeriesFilter filter = {
        .project = json_text_or(job->request, "project", "default"),
        .benchmark = name ? name : "",
        .device = json_text(job->device, "name"),
    };
    g_autoptr(Json) known = store_list_series(job->store, &filter, (Page){.limit = 10000}, error);
    g_autoptr(Json) outcome = reply_new("build-failed", "%s", message);
    reply_shorten(outcome);
    Json *results = json_get(document, "results");
    JSON_EACH (series, json_get(known, "items")) {
        const Trial trial = {.c = series, .variant = json_text(series, "variant")};
        if (json_text_is(series, "method", method) &&
            selection_matches_variant(json_get(job->request, "variants"), filter.benchmark,
                                      trial.variant)) {
            json_append(results, tester_entry(job, &trial, outcome));
        }
    }
    if (!known || !finish(job, document, error)) {
        return false;
    }
    if (json_length(results) == 0) {
        g_autoptr(Json) c = json_object_new_object();
        json_set_text(c, "benchmark", name);
        Json *entry = tester_entry(job, &(Trial){.c = c, .variant = ""}, outcome);
        json_set(entry, "value", NULL);
        json_append(results, entry);
    }
    job_say(job, "%s", message);
    return fail(error, ERROR_FAILED, "%s does not build", filter.benchmark);
}

/* One tuning of one variant, over its benchmark's cases. */
typedef struct {
    Tester *tester;
    const Json *cases;
    Json *results;
    size_t done;
    size_t total;
} Sweep;

static void report_progress(Sweep *sweep, const Trial *trial)
{
    g_autofree char *params = params_text(json_get(trial->c, "params"));
    g_autofree char *tuning = params_text(trial->tuning);
    job_progress(sweep->tester->job, "[%zu/%zu] %s/%s %s %s", ++sweep->done, sweep->total,
                 json_text(trial->c, "benchmark"), trial->variant, params, tuning);
}

/* Check-only cases come first, and a variant that fails one is not timed at all. */
static bool sweep_variant(Sweep *sweep, const Json *variant, const Json *tuning, GError **error)
{
    Trial trial = {.variant = json_text(variant, "name"), .tuning = tuning};
    const char *benchmark = json_text(variant, "benchmark");
    g_autoptr(Json) failed_check = NULL;
    if (!tester_try_check_cases(sweep->tester, sweep->cases, benchmark, &trial, &failed_check,
                                error)) {
        return false;
    }
    JSON_EACH (c, sweep->cases) {
        if (!json_text_is(c, "benchmark", benchmark) || json_text(c, "label")) {
            continue;
        }
        trial.c = c;
        report_progress(sweep, &trial);
        Json *entry = failed_check ? tester_entry(sweep->tester->job, &trial, failed_check)
                                   : tester_try(sweep->tester, &trial, error);
        if (!entry) {
            return false;
        }
        json_append(sweep->results, entry);
    }
    tester_restart(sweep->tester);
    return true;
}

static size_t count_trials(const Json *variants, const Json *cases)
{
    size_t count = 0;
    JSON_EACH (variant, variants) {
        JSON_EACH (c, cases) {
            if (json_text_is(c, "benchmark", json_text(variant, "benchmark")) &&
                !json_text(c, "label")) {
                count += json_length(json_get(variant, "tunings"));
            }
        }
    }
    return count;
}

static bool explain_nothing_to_run(Job *job, const Json *catalog, GError **error)
{
    g_autoptr(Json) usable = selection_variants(catalog, job_is_on_gpu(job), NULL);
    g_autofree char *name = source_accept(job->request, NULL);
    g_autofree char *names = selection_list_names(usable);
    const char *kind = job_is_on_gpu(job) ? "GPU" : "CPU";
    g_autoptr(GError) why = NULL;
    if (json_length(usable) == 0) {
        fail(&why, ERROR_UNAVAILABLE, "%s has no %s variant", name, kind);
    } else {
        fail(&why, ERROR_INPUT, "no %s variant of %s matches; there are: %s", kind, name, names);
    }
    job->result = new_result(NULL, NULL);
    json_add_array(job->result, "results");
    json_set_text(job->result, "empty_reason", why->message);
    json_set_int(job->result, "empty_status", error_to_status(error_code(why)));
    return json_flag(job->request, "allow_empty") ||
           fail(error, error_code(why), "%s", why->message);
}

/* An axis of a GPU variant may be in a source that a build for the CPU leaves out. */
static bool leaves_params_to_gpu(const Job *job)
{
    if (job_is_on_gpu(job) || !json_flag(job->request, "allow_empty")) {
        return false;
    }
    g_autoptr(Json) first = devices_find(NULL, NULL);
    return json_text_is(first, "kind", "gpu");
}

static bool measure(Job *job, Judge *judge, const Json *build, const Json *catalog, Json *document,
                    GError **error)
{
    g_autoptr(Json) variants =
        selection_variants(catalog, job_is_on_gpu(job), json_get(job->request, "variants"));
    if (json_length(variants) == 0) {
        return explain_nothing_to_run(job, catalog, error);
    }
    if (!leaves_params_to_gpu(job) &&
        !selection_check_params(job->request, json_get(catalog, "axes"), error)) {
        return false;
    }
    g_autoptr(Lock) lock = lock_device(job, error);
    if (!lock) {
        return false;
    }
    const bool is_timed = !json_flag(job->request, "check_only");
    g_auto(Tester) tester = {
        .job = job,
        .judge = judge,
        .build = build,
        .seed = (int64_t)json_number_or(job->request, "seed", 1),
        .max_time = is_timed ? json_number_or(job->request, "max_time", 0.25) : 0,
        .environment = json_get(document, "environment"),
    };
    json_merge(tester.environment, json_get(build, "environment"));
    json_set_int(tester.environment, "seed", tester.seed);
    Sweep sweep = {&tester, json_get(catalog, "cases"), json_get(document, "results"), 0, 0};
    sweep.total = count_trials(variants, sweep.cases);
    if (sweep.total == 0) {
        return fail(error, ERROR_INPUT, "the benchmark skips every case with these params");
    }
    JSON_EACH (variant, variants) {
        JSON_EACH (tuning, json_get(variant, "tunings")) {
            if (!sweep_variant(&sweep, variant, tuning, error)) {
                return false;
            }
        }
    }
    return finish(job, document, error) &&
           (!tester.busy_reason || fail(error, ERROR_UNAVAILABLE, "%s", tester.busy_reason));
}

static bool run(Job *job, GError **error)
{
    g_autofree char *path = source_open(job, job->request, error);
    if (!path) {
        return false;
    }
    g_autoptr(Json) revision = source_revision(job->request);
    g_autoptr(Json) document = run_document_new(job, revision);
    g_autoptr(GError) failure = NULL;
    g_autoptr(Json) build = build_benchmark(job, path, json_get(job->request, "build"), &failure);
    g_autoptr(Judge) judge = build ? judge_new(job, json_text(build, "library"), &failure) : NULL;
    g_autoptr(Json) catalog = judge ? judge_describe(judge, &failure) : NULL;
    if (catalog) {
        return measure(job, judge, build, catalog, document, error);
    }
    if (is_build_error(failure)) {
        return record_build_failure(job, document, failure->message, error);
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static char *accept_request(Store *store, Json *request, GError **error)
{
    (void)store;
    return selection_accept_params(request, error) ? source_accept(request, error) : NULL;
}

const JobKind run_job_kind = {"run", run_fields, accept_request, run};
