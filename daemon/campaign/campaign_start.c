#include "base/files.h"
#include "base/wording.h"
#include "campaign/attempt_outcome.h"
#include "campaign/campaign.h"
#include "campaign/campaign_jobs.h"
#include "frontends/command/command_spec.h"
#include "frontends/selection.h"
#include "host/devices.h"
#include "host/locks.h"
#include "measure/comparison.h"
#include "measure/side_spec.h"
#include "source/git.h"
#include "source/recipe.h"
#include "source/snapshot.h"
#include "source/tree.h"
#include "store/campaigns.h"

enum { DEFAULT_ATTEMPTS = 10, DEFAULT_PATIENCE = 3, COMMAND_ROUNDS = 3 };

static const double file_seconds = 0.25;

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
    if (!side_spec_is_command(request)) {
        return (!editable && !json_get(request, "reference_run")) ||
               fail(error, ERROR_INPUT, "editable paths and a reference command are for a command");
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
    g_autofree char *label = side_spec_accept(store, spec, error);
    if (!label || !selection_accept_params(request, error) || !check_editable(request, error) ||
        (name && !check_name(store, name, error))) {
        return NULL;
    }
    if (side_spec_is_command(request)) {
        job_leave_device_open(request);
    }
    return g_strconcat("baseline of ", name ? name : label, NULL);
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

/* Its results that are "ok". Any other but a skipped one becomes the side's failure. */
static Json *measure(Side *side, GError **error)
{
    g_autoptr(Lock) lock = lock_device(side->job, error);
    if (!lock || !side_units(side, error)) {
        return NULL;
    }
    g_autoptr(Json) entries = json_object_new_array();
    if (side->failure) {
        return g_steal_pointer(&entries);
    }
    const int64_t rounds = side->command ? COMMAND_ROUNDS : 1;
    g_autoptr(Json) stored =
        side_has_units(side, error) && side_add_rounds(side, rounds, file_seconds, entries, error)
            ? side_store(side, entries, true, error)
            : NULL;
    Json *results = stored ? json_object_new_array() : NULL;
    JSON_EACH (result, json_get(stored, "results")) {
        json_object_object_del(result, "samples");
        if (reply_is(result, "ok")) {
            json_append(results, json_object_get(result));
        } else if (!reply_is(result, "skipped") && !side->failure) {
            g_autofree char *name = case_name(result);
            side->failure = reply_new(json_text(result, "status"), "%s: %s", name,
                                      json_text_or(result, "reason", ""));
        }
    }
    return results;
}

/* As patterns. A file may have other benchmarks, which the campaign has left out. */
static Json *every_variant_of(const Side *baseline)
{
    Json *patterns = json_object_new_array();
    const char *last = "";
    JSON_EACH (unit, baseline->command ? NULL : baseline->units) {
        if (!json_text_is(unit, "benchmark", last)) {
            last = json_text(unit, "benchmark");
            json_append_format(patterns, "%s/*", last);
        }
    }
    return patterns;
}

/* With none named, a GPU file's reference is the best of its CPU variants. */
static bool measure_reference(const Side *baseline, int64_t checkpoint, Json *campaign,
                              GError **error)
{
    const Json *request = baseline->job->request;
    const char *own_run = json_text(request, "reference_run");
    const bool is_named = own_run || json_get(request, "reference");
    if (!is_named && (baseline->command || !job_is_on_gpu(baseline->job))) {
        return true;
    }
    g_autoptr(Json) spec = json_object_new_object();
    json_set_int(spec, "checkpoint", checkpoint);
    json_set_text(spec, "label", "the CPU reference");
    json_set(spec, "variants",
             json_get(request, "reference") ? json_clone(json_get(request, "reference"))
                                            : every_variant_of(baseline));
    if (own_run) {
        json_set_text(json_add_object(spec, "command"), "run", own_run);
    }
    g_autoptr(Json) cpu = devices_find("cpu", NULL);
    g_auto(SubJob) on_cpu = job_branch(baseline->job, cpu);
    /* A command may print its CPU's result beside those that need the GPU. */
    if (job_is_on_gpu(baseline->job)) {
        json_set_flag(on_cpu.request, "may_take_gpu", true);
        on_cpu.spare_gpu = baseline->job->device;
    }
    g_autoptr(Side) side = side_open(&on_cpu, spec, NULL, error);
    if (!side || (!is_named && !side_has_variant_for(side, false))) {
        return side != NULL;
    }
    Json *results = measure(side, error);
    json_set(campaign, "cpu_reference", results);
    return results && (!side->failure || fail(error, ERROR_INPUT, "the CPU reference fails: %s",
                                              json_text(side->failure, "reason")));
}

/* A command that still works with its editable files spoilt must take its code from elsewhere. */
static bool check_own_code(Job *job, const Json *baseline_spec, Json *settings, GError **error)
{
    g_autoptr(Json) spec = json_clone((Json *)baseline_spec);
    Json *files = json_get(json_get(spec, "source"), "files");
    json_object_object_foreach (json_get(json_get(baseline_spec, "source"), "files"), name, file) {
        if (paths_cover(json_get(spec, "editable"), name) && !json_text(file, "link")) {
            json_set_text(files, name, "\x01) spoilt on purpose, to see that it is used (\n");
        }
    }
    job_progress(job, "checking that a copy runs its own code");
    g_auto(SubJob) quiet = job_branch(job, job->device);
    quiet.output_logged = SIZE_MAX;
    g_autoptr(Side) side = side_open(&quiet, spec, NULL, NULL);
    g_autoptr(Lock) lock = side ? lock_device(&quiet, NULL) : NULL;
    if (lock && side_units(side, NULL) && !side->failure) {
        const char *warning =
            "the command still works with every editable file spoilt, so attempts may have no "
            "effect: does it load an installed copy, or the original by an absolute path?";
        job_say(job, "warning: %s", warning);
        json_set_text(settings, "warning", warning);
    }
    return job_may_continue(job, error);
}

static Json *new_campaign(const Side *baseline, const char *benchmark)
{
    static const char *const kept[] = {"editable", "build", "variants",  "params",
                                       "timer",    "cache", "threshold", "max_time",
                                       "timeout",  "wait",  "allow_busy"};
    const Job *job = baseline->job;
    Json *campaign = json_object_new_object();
    json_set_text(campaign, "benchmark", benchmark);
    json_set_text(campaign, "project", json_text_or(job->request, "project", "default"));
    json_set_text(campaign, "device", json_text(job->device, "id"));
    json_set_text(campaign, "device_name", json_text(job->device, "name"));
    json_copy(campaign, job->request, "origin");
    json_set_number(campaign, "max_attempts",
                    json_number_or(job->request, "max_attempts", DEFAULT_ATTEMPTS));
    json_set_number(campaign, "patience",
                    json_number_or(job->request, "patience", DEFAULT_PATIENCE));
    Json *settings = json_add_object(campaign, "settings");
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        json_copy(settings, job->request, kept[i]);
    }
    if (baseline->command) {
        /* What a client has to leave out of an attempt's upload. */
        Json *command = json_add_object(settings, "command");
        json_copy(command, baseline->command, "artifacts");
        json_copy(command, baseline->command, "shared");
        json_copy(command, baseline->command, "result_file");
        json_set_flag(settings, "device_is_named", !json_flag(job->request, "may_take_gpu"));
    }
    return campaign;
}

static bool store_baseline(Job *job, Json *campaign, Json *baseline, GError **error)
{
    g_autofree char *name = choose_name(job, json_text(campaign, "benchmark"));
    json_set_text(campaign, "name", name);
    int64_t campaign_id;
    int64_t attempt_id;
    return check_name(job->store, name, error) &&
           store_add_campaign(job->store, campaign, &campaign_id, error) &&
           store_begin_attempt(job->store, campaign_id, baseline, &attempt_id, error) &&
           store_finish_attempt(job->store, attempt_id, baseline, error);
}

static Json *baseline_attempt(Job *job, Json *tree, int64_t checkpoint, Json *results)
{
    Json *attempt = json_object_new_object();
    json_set_int(attempt, "number", 0);
    json_set_text(attempt, "message", "baseline");
    json_set_text(attempt, "outcome", "baseline");
    json_set(attempt, "tree", json_object_get(tree));
    json_set_int(attempt, "job", job->id);
    json_set_int(attempt, "checkpoint", checkpoint);
    json_set(json_add_object(attempt, "evidence"), "results", json_object_get(results));
    Json *summary = json_add_object(attempt, "summary");
    json_set_number(summary, "relative", 1);
    attempt_add_profile(summary, results);
    return attempt;
}

static bool found_campaign(Side *side, Json *results, const char *kept_in, GError **error)
{
    Job *job = side->job;
    g_autoptr(Json) campaign = new_campaign(side, json_text(json_at(results, 0), "benchmark"));
    g_autoptr(Json) tree = tree_store(job->store, json_get(job->request, "source"), error);
    int64_t checkpoint;
    if (!tree || !side_add_checkpoint(side, tree, kept_in, &checkpoint, error) ||
        !measure_reference(side, checkpoint, campaign, error) ||
        (side->command &&
         !check_own_code(job, side->spec, json_get(campaign, "settings"), error))) {
        return false;
    }
    g_autoptr(Json) baseline = baseline_attempt(job, tree, checkpoint, results);
    if (!store_begin(job->store, error) ||
        !store_end(job->store, store_baseline(job, campaign, baseline, error), error)) {
        return false;
    }
    job->result = json_object_new_object();
    json_set_text(job->result, "outcome", "baseline");
    json_set(job->result, "results", json_object_get(results));
    json_set(job->result, "campaign",
             campaign_load(job->store, json_text(campaign, "name"), error));
    return json_get(job->result, "campaign") != NULL;
}

static bool start(Job *job, const char *kept_in, GError **error)
{
    g_autoptr(Json) spec = side_spec_from(job->request);
    json_copy(spec, job->request, "editable");
    json_set_text(spec, "label", "the baseline");
    g_autoptr(Side) side = side_open(job, spec, kept_in, error);
    if (!side) {
        return false;
    }
    comparison_choose_device(job, side);
    if (!side->failure &&
        !selection_check_params(job->request, json_get(side->catalog, "axes"), error)) {
        return false;
    }
    g_autoptr(Json) results = measure(side, error);
    if (results && side->failure) {
        job->result = json_object_new_object();
        json_set_text(job->result, "outcome", json_text(side->failure, "status"));
        json_copy(job->result, side->failure, "reason");
        return true;
    }
    if (results && json_length(results) == 0) {
        return fail(error, ERROR_INPUT, "the baseline skips every case");
    }
    return results && found_campaign(side, results, kept_in, error);
}

static bool run(Job *job, GError **error)
{
    g_autofree char *kept_in = side_make_kept_directory(job, error);
    const bool succeeded = kept_in && start(job, kept_in, error);
    if (kept_in && !json_text_is(job->result, "outcome", "baseline")) {
        remove_tree(kept_in);
    }
    return succeeded;
}

const JobKind campaign_start_kind = {"opt-start", start_fields, accept_request, run};
