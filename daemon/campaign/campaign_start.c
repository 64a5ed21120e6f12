#include "base/files.h"
#include "base/wording.h"
#include "campaign/attempt_outcome.h"
#include "campaign/campaign.h"
#include "campaign/campaign_jobs.h"
#include "campaign/step_summary.h"
#include "executors/execution.h"
#include "frontends/selection.h"
#include "jobs/checkpoint.h"
#include "jobs/measuring.h"
#include "jobs/recording.h"
#include "jobs/side_spec.h"
#include "jobs/tree.h"
#include "store/campaigns.h"

enum { DEFAULT_ATTEMPTS = 10, DEFAULT_PATIENCE = 3 };

static const Field start_fields[] = {
    {.name = "name", .type = FIELD_NAME},
    {.name = "source", .type = FIELD_OBJECT, .inner = snapshot_fields, .is_required = true},
    {.name = "origin", .type = FIELD_NAME},
    {.name = "revision", .type = FIELD_OBJECT, .inner = revision_fields},
    {.name = "build", .type = FIELD_OBJECT, .inner = recipe_fields},
    {.name = "command", .type = FIELD_OBJECT, .inner = command_fields},
    {.name = "editable", .type = FIELD_NAMES},
    {.name = "reference", .type = FIELD_NAMES},
    {.name = "reference_run", .type = FIELD_TEXT},
    {.name = "max_attempts", .type = FIELD_INTEGER, .min = 1, .max = 10000},
    {.name = "patience", .type = FIELD_INTEGER, .min = 1, .max = 10000},
    {.also = comparing_fields},
};

static bool check_editable(Json *request, GError **error)
{
    Json *editable = json_get(request, "editable");
    if (json_text(json_get(request, "source"), "main")) {
        return (!editable && !json_get(request, "reference_run")) ||
               fail(error, ERROR_INPUT,
                    "--edit and --reference-run go with a directory, not with a file");
    }
    if (json_length(editable) == 0) {
        return fail(error, ERROR_INPUT, "name the paths that attempts may edit (--edit PATH)");
    }
    if (!paths_normalize(editable, false, error)) {
        return false;
    }
    json_object_object_foreach (json_get(json_get(request, "source"), "files"), name, file) {
        (void)file;
        if (paths_cover(editable, name)) {
            return true;
        }
    }
    return fail(error, ERROR_INPUT, "no file of the source is among the editable paths %s",
                json_print(editable));
}

static bool is_free(Store *store, const char *name)
{
    g_autoptr(Json) taken = store_find_campaign(store, name, NULL);
    return taken == NULL;
}

static bool check_name(Store *store, const char *name, GError **error)
{
    if (!g_regex_match_simple("^(?![0-9]+$)\\w[\\w.+-]{0,99}$", name, G_REGEX_DOLLAR_ENDONLY, 0)) {
        return fail(error, ERROR_INPUT,
                    "a campaign's name is up to 100 letters, digits and . _ + -, and not a number");
    }
    return is_free(store, name) ||
           fail(error, ERROR_CONFLICT, "there is a campaign named %s already", name);
}

static char *accept_request(Store *store, Json *request, GError **error)
{
    const char *name = json_text(request, "name");
    g_autoptr(Json) spec = side_spec_from(request);
    if (!side_spec_accept(store, spec, request, error) ||
        !selection_accept_params(request, error) || !check_editable(request, error) ||
        (name && !check_name(store, name, error))) {
        return NULL;
    }
    return g_strconcat("baseline of ", name ? name : json_text(spec, "label"), NULL);
}

static char *choose_name(Job *job, const char *benchmark)
{
    if (json_text(job->request, "name")) {
        return g_strdup(json_text(job->request, "name"));
    }
    g_autofree char *stem = g_strndup(benchmark, 80);
    g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '-');
    char *name = g_strdup(check_name(job->store, stem, NULL) ? stem : NULL);
    for (int i = 2; !name || !is_free(job->store, name); i++) {
        g_free(name);
        name = g_strdup_printf("%s-%d", *stem == '-' ? "campaign" : stem, i);
    }
    return name;
}

static MeasureRequest prepare_reading(const Job *job, const SideRequest *side)
{
    MeasureRequest request = measure_request_for(job, GOAL_READ);
    request.sides[SIDE_A] = side;
    campaign_tighten(&request.settings);
    return request;
}

/* Stores a side as a trial, and keeps and answers only its results that are ok. */
static Json *record_timings(const Job *job, SideReport *side, GError **error)
{
    g_autoptr(Json) stored = record_side(job, side, true, error);
    Json *timings = stored ? json_object_new_array() : NULL;
    JSON_EACH (result, json_get(stored, "results")) {
        json_object_object_del(result, "samples");
        if (status_from_name(json_text(result, "status")) == STATUS_OK) {
            json_append(timings, json_object_get(result));
        }
    }
    for (guint i = side->results->len; i-- > 0;) {
        const Result *result = side->results->pdata[i];
        if (result->status != STATUS_OK) {
            g_ptr_array_remove_index(side->results, i);
        }
    }
    return timings;
}

/* As patterns. A file may have other benchmarks, which the campaign has left out. */
static Json *every_variant_of(const SideReport *baseline)
{
    Json *patterns = json_object_new_array();
    const char *last = "";
    EACH (const Result, result, baseline->results) {
        if (strcmp(result->key->benchmark, last) != 0) {
            last = result->key->benchmark;
            json_append_format(patterns, "%s/*", last);
        }
    }
    return patterns;
}

/* What the gain over the CPU is taken from. With none named, that is the CPU variants, if any. */
static bool measure_cpu_rival(Job *job, const SideReport *baseline, int64_t checkpoint,
                              Json *campaign, GError **error)
{
    const char *own_run = json_text(job->request, "reference_run");
    Json *patterns = json_get(job->request, "reference");
    const bool is_on_gpu = workspace_is_on_gpu(&job->workspace);
    if (!own_run && !patterns && !(is_on_gpu && baseline->has_cpu_variants)) {
        return true;
    }
    g_autoptr(Json) spec = json_object_new_object();
    json_set_int(spec, "checkpoint", checkpoint);
    json_set_text(spec, "label", "the CPU reference");
    json_set_flag(spec, "is_own", true);
    if (own_run) {
        json_set_text(json_add_object(spec, "command"), "run", own_run);
    }
    const bool is_named = own_run || patterns;
    json_set(spec, "variants", is_named ? json_object_get(patterns) : every_variant_of(baseline));
    g_autoptr(SideRequest) rival = side_spec_read(job, spec, error);
    if (!rival) {
        return false;
    }
    rival->patterns = json_get(spec, "variants");

    g_autoptr(Json) cpu = execution_cpu(&job->workspace);
    g_auto(Workspace) on_cpu = workspace_branch(&job->workspace, cpu);
    MeasureRequest request = prepare_reading(job, rival);
    request.allows_unknown_params = true;
    /* A command may print its CPU's result beside those that need the GPU. */
    if (is_on_gpu) {
        request.settings.may_take_gpu = true;
        on_cpu.spare_gpu = job->workspace.device;
    }
    g_autoptr(MeasureReport) report = execute(&on_cpu, &request, error);
    if (!report || !measure_report_check(report, error)) {
        return false;
    }
    SideReport *side = &report->sides[SIDE_A];
    g_autofree Failure *failure = measure_report_find_failure(report, SIDE_A);
    if (failure) {
        return fail(error, ERROR_INPUT, "the CPU reference fails: %s", failure->reason);
    }
    if (side->why_empty) {
        return !is_named || failure_to_error(side->why_empty, error);
    }
    json_set(campaign, "cpu_reference", record_timings(job, side, error));
    return json_get(campaign, "cpu_reference") != NULL;
}

/* What opens none of its editable files, and still runs with them spoilt, cannot depend on them. */
static bool check_own_code(Job *job, const Json *baseline_spec, GError **error)
{
    g_autoptr(Json) spec = json_clone((Json *)baseline_spec);
    Json *files = json_get(json_get(spec, "source"), "files");
    json_object_object_foreach (json_get(json_get(baseline_spec, "source"), "files"), name, file) {
        if (paths_cover(json_get(spec, "editable"), name) && !json_text(file, "link")) {
            json_set_text(files, name, "\x01) spoilt on purpose, to see that it is used (\n");
        }
    }
    /* A test may well use the copy's code where the benchmark does not. */
    Json *command = json_get(spec, "command");
    json_set_text(command ? command : json_add_object(spec, "command"), "test", "true");
    workspace_progress(&job->workspace, "checking that a copy runs its own code");
    g_auto(Workspace) quiet = workspace_branch(&job->workspace, job->workspace.device);
    quiet.output_logged = SIZE_MAX;
    g_autoptr(SideRequest) spoilt = side_spec_read(job, spec, error);
    MeasureRequest request = prepare_reading(job, spoilt);
    request.reading = (ReadingRules){.rounds = 1};
    g_autoptr(MeasureReport) report = spoilt ? execute(&quiet, &request, error) : NULL;
    g_autofree Failure *failure = report ? measure_report_find_failure(report, SIDE_A) : NULL;
    if (report && !failure) {
        return fail(error, ERROR_INPUT,
                    "a copy of the project still runs with every file under --edit spoilt, so "
                    "attempts would go unmeasured: it must use an installed copy, or the original "
                    "by an absolute path. Have it find its code from the current directory");
    }
    return report != NULL;
}

static Json *new_campaign(const Job *job, const SideReport *baseline)
{
    static const char *const kept[] = {"editable",   "build",     "variants", "params",  "timer",
                                       "cache",      "threshold", "max_time", "timeout", "wait",
                                       "allow_busy", "python",    "gpu_pool"};
    const Result *first = baseline->results->pdata[0];
    Json *campaign = json_object_new_object();
    json_set_text(campaign, "benchmark", first->key->benchmark);
    json_set_text(campaign, "project", first->key->project);
    json_set_text(campaign, "device", json_text(job->workspace.device, "id"));
    json_set_text(campaign, "device_name", json_text(job->workspace.device, "name"));
    json_copy(campaign, job->request, "origin");
    json_set_number(campaign, "max_attempts",
                    json_number_or(job->request, "max_attempts", DEFAULT_ATTEMPTS));
    json_set_number(campaign, "patience",
                    json_number_or(job->request, "patience", DEFAULT_PATIENCE));
    Json *settings = json_add_object(campaign, "settings");
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        json_copy(settings, job->request, kept[i]);
    }
    /* What a client has to leave out of an attempt's upload. */
    json_copy(settings, baseline->build, "command");
    json_set_flag(settings, "device_is_named", !json_flag(job->request, "may_take_gpu"));
    return campaign;
}

typedef struct {
    Json *campaign;
    Json *baseline;
    Json *results;
} Founding;

static bool store_campaign(Job *job, void *context, GError **error)
{
    const Founding *founding = context;
    g_autofree char *name = choose_name(job, json_text(founding->campaign, "benchmark"));
    json_set_text(founding->campaign, "name", name);
    int64_t campaign_id;
    int64_t attempt_id;
    const bool is_stored =
        check_name(job->store, name, error) &&
        store_add_campaign(job->store, founding->campaign, &campaign_id, error) &&
        store_begin_attempt(job->store, campaign_id, founding->baseline, &attempt_id, error) &&
        store_finish_attempt(job->store, attempt_id, founding->baseline, error);
    Json *campaign = is_stored ? campaign_load(job->store, name, error) : NULL;
    if (campaign) {
        job->result = json_object_new_object();
        json_set_text(job->result, "outcome", outcome_name(OUTCOME_BASELINE));
        json_set(job->result, "results", json_object_get(founding->results));
        json_set(job->result, "campaign", campaign);
    }
    return campaign != NULL;
}

static Json *baseline_attempt(Job *job, Json *tree, int64_t checkpoint, const SideReport *side,
                              Json *results)
{
    Json *attempt = json_object_new_object();
    json_set_int(attempt, "number", 0);
    json_set_text(attempt, "message", "baseline");
    json_set_text(attempt, "outcome", outcome_name(OUTCOME_BASELINE));
    json_set(attempt, "tree", json_object_get(tree));
    json_set_int(attempt, "job", job->id);
    json_set_int(attempt, "checkpoint", checkpoint);
    json_set(json_add_object(attempt, "evidence"), "results", json_object_get(results));
    Json *summary = json_add_object(attempt, "summary");
    json_set_number(summary, "relative", 1);
    attempt_add_profile(summary, side->results);
    return attempt;
}

static bool found_campaign(Job *job, const Json *spec, const SideReport *side, Json *results,
                           const char *kept_in, GError **error)
{
    g_autoptr(Json) campaign = new_campaign(job, side);
    g_autoptr(Json) tree = tree_store(job->store, json_get(spec, "source"), error);
    int64_t checkpoint;
    if (!tree || !checkpoint_add(job, spec, side, tree, kept_in, &checkpoint, error) ||
        !measure_cpu_rival(job, side, checkpoint, campaign, error) ||
        (json_get(spec, "editable") && !side->reads_editable &&
         !check_own_code(job, spec, error))) {
        return false;
    }
    g_autoptr(Json) baseline = baseline_attempt(job, tree, checkpoint, side, results);
    return job_finish_with(job, store_campaign, &(Founding){campaign, baseline, results}, error);
}

static bool start(Job *job, const char *kept_in, GError **error)
{
    g_autoptr(Json) spec = side_spec_from(job->request);
    json_copy(spec, job->request, "editable");
    json_set_text(spec, "label", "the baseline");
    g_autoptr(SideRequest) source = side_spec_read(job, spec, error);
    if (!source) {
        return false;
    }
    source->keep_in = kept_in;
    MeasureRequest request = prepare_reading(job, source);
    request.settings.may_take_cpu = !json_get(job->request, "device");
    g_autoptr(MeasureReport) report = execute(&job->workspace, &request, error);
    if (!report || !measure_report_check(report, error)) {
        return false;
    }
    SideReport *side = &report->sides[SIDE_A];
    if (side->why_empty) {
        return failure_to_error(side->why_empty, error);
    }
    g_autofree Failure *failure = measure_report_find_failure(report, SIDE_A);
    g_autoptr(Json) results = record_timings(job, side, error);
    if (results && failure) {
        job->result = json_object_new_object();
        json_set_text(job->result, "outcome", status_name(failure->status));
        json_set_text(job->result, "reason", failure->reason);
        return true;
    }
    if (results && side->results->len == 0) {
        return fail(error, ERROR_INPUT, "the baseline skips every case");
    }
    return results && found_campaign(job, spec, side, results, kept_in, error);
}

static bool run(Job *job, GError **error)
{
    g_autofree char *kept_in = checkpoint_make_directory(job, error);
    const bool succeeded = kept_in && start(job, kept_in, error);
    if (kept_in && outcome_of(job->result) != OUTCOME_BASELINE) {
        remove_tree(kept_in);
    }
    return succeeded;
}

const JobKind campaign_start_kind = {
    .name = "opt-start",
    .fields = start_fields,
    .accept = accept_request,
    .run = run,
    .summarise = summarise_start,
};
