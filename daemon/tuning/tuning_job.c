#include "tuning/tuning_job.h"

#include "base/wording.h"
#include "executors/execution.h"
#include "frontends/fingerprint/digest.h"
#include "frontends/selection.h"
#include "host/locks.h"
#include "jobs/measuring.h"
#include "jobs/side_spec.h"
#include "search/search_json.h"
#include "source/tuned_line.h"
#include "store/tunings.h"
#include "tuning/tuning_summary.h"

/* A process that is killed loses its spell, so the first ones are short. */
static const double first_spell_seconds = 1;
static const double longest_spell_seconds = 60;

static const Field tune_fields[] = {
    {.name = "budget", .type = FIELD_NUMBER, .min = 0.001, .max = 7 * 86400},
    {.name = "restart", .type = FIELD_FLAG},
    SIDE_FIELDS,
    {.also = comparing_fields},
};

typedef struct {
    Job *job;
    MeasureRequest request;
    const MeasureReport *first; /* of the spell that set the search up */
    StoredTuning stored;        /* it owns the summary and the search */
} Tuner;

static char *accept_request(Store *store, Json *request, GError **error)
{
    const char *const *refused = WORDS("checkpoint", "max_time", "counters", "sanitize");
    for (const char *const *name = refused; *name; name++) {
        if (json_get(request, *name)) {
            return fail_null(error, ERROR_INPUT, "a tuning takes no %s", *name);
        }
    }
    const char *path = json_text(request, "benchmark");
    const Json *snapshot = json_get(request, "source");
    if ((path && !front_end_for_path(path)->takes_definition) ||
        (snapshot && !json_text(snapshot, "main"))) {
        return fail_null(error, ERROR_INPUT,
                         "only a C, C++, CUDA or Python file can be tuned, and not a directory");
    }
    return selection_accept_params(request, error) &&
                   side_spec_accept(store, request, request, error)
               ? g_strconcat("tune ", json_text(request, "label"), NULL)
               : NULL;
}

/* A fingerprint covers one build, and misses code that only other constants reach. What cannot be
 * gathered, as for its size, is left to the fingerprint. */
static char *digest_source(const Tuner *tuner)
{
    const Job *job = tuner->job;
    const SideRequest *side = tuner->request.sides[SIDE_A];
    const bool is_on_disk = side->path && !side->ref && !side->is_bundled;
    g_autoptr(Json) gathered =
        is_on_disk ? front_end_for_path(side->path)
                         ->snapshot(side->path, job->request, job->workspace.files_directory, NULL)
                   : json_object_get((Json *)side->snapshot);
    const char *const parts[] = {gathered ? json_print(gathered) : side->path, side->ref,
                                 json_print((Json *)side->recipe)};
    return digest_of(parts, G_N_ELEMENTS(parts));
}

static char *digest_identity(const Tuner *tuner)
{
    const SideReport *side = &tuner->first->sides[SIDE_A];
    const Settings *settings = &tuner->request.settings;
    const char *const parts[] = {
        tuner->stored.source,
        side->fingerprint,
        settings->project,
        settings->timer,
        settings->cache,
        json_text(side->device, "id"),
        json_text(side->device, "name"),
        json_print(side->environment),
        json_print(tuner->first->search), /* its variant, axes, cases and threshold */
    };
    return digest_of(parts, G_N_ELEMENTS(parts));
}

static MeasureReport *run_spell(Tuner *tuner, GError **error)
{
    g_autoptr(MeasureReport) report = execute(&tuner->job->workspace, &tuner->request, error);
    if (!report || !measure_report_check(report, error)) {
        return NULL;
    }
    const SideReport *side = &report->sides[SIDE_A];
    if (side->failure && side->failure->status == STATUS_BUILD_FAILED) {
        return fail_null(error, ERROR_FAILED, "%s does not build", side->label);
    }
    if (side->failure || side->why_empty) {
        failure_to_error(side->failure ? side->failure : side->why_empty, error);
        return NULL;
    }
    if (!json_text(report->search, "benchmark") || !json_text(report->search, "variant")) {
        return fail_null(error, ERROR_FAILED, "the search is malformed");
    }
    return g_steal_pointer(&report);
}

static bool check_unchanged(const Tuner *tuner, const MeasureReport *report, GError **error)
{
    const SideReport *side = &report->sides[SIDE_A];
    g_autofree char *source = digest_source(tuner);
    return (strcmp(source, tuner->stored.source) == 0 &&
            g_strcmp0(side->fingerprint, tuner->first->sides[SIDE_A].fingerprint) == 0) ||
           fail(error, ERROR_CONFLICT,
                "%s was changed while it was tuned; once that is undone, the tuning can resume",
                side->label);
}

static void add_line(const Tuner *tuner, Json *summary)
{
    const SideRequest *side = tuner->request.sides[SIDE_A];
    Json *overall = json_get(summary, "overall");
    if (overall) {
        g_autofree char *variant =
            g_strjoin("/", tuner->stored.benchmark, tuner->stored.variant, NULL);
        const char *file = side->path ? side->path : json_text(side->snapshot, "main");
        g_autofree char *line = tuned_line_for(file, variant, json_get(overall, "configuration"));
        json_set_text(overall, "line", line);
    }
}

static bool adopt(Tuner *tuner, Json *state, GError **error)
{
    StoredTuning *stored = &tuner->stored;
    g_autoptr(Search) search = search_from_json(state, 0, error);
    if (!search) {
        return false;
    }
    json_object_put(stored->summary);
    json_object_put(stored->search);
    stored->summary = tuning_summarise(search);
    stored->search = json_object_get(state);
    stored->outcome = json_flag(state, "is_over") ? tuning_outcome(search) : NULL;
    add_line(tuner, stored->summary);
    return true;
}

static bool save(Store *store, void *stored, GError **error)
{
    return store_put_tuning(store, stored, error);
}

static bool finish(Job *job, void *context, GError **error)
{
    StoredTuning *stored = context;
    job->result =
        save(job->store, stored, error) ? store_get_tuning(job->store, stored->id, error) : NULL;
    return job->result != NULL;
}

static bool run_spells(Tuner *tuner, GError **error)
{
    Job *job = tuner->job;
    TuningRules *rules = &tuner->request.tuning;
    rules->seconds = first_spell_seconds;
    for (;;) {
        rules->search = tuner->stored.search;
        g_autoptr(MeasureReport) report = run_spell(tuner, error);
        if (!report || !check_unchanged(tuner, report, error) ||
            !adopt(tuner, report->search, error)) {
            return false;
        }
        if (tuner->stored.outcome) {
            return job_finish_with(job, finish, &tuner->stored, error);
        }
        if (!store_insist(job->store, save, &tuner->stored, error) ||
            !workspace_may_continue(&job->workspace, error)) {
            return false;
        }
        rules->seconds = fmin(2 * rules->seconds, longest_spell_seconds);
    }
}

/* Without a budget of its own, it goes on with the one that it had. */
static bool resume_or_begin(Tuner *tuner, GError **error)
{
    Job *job = tuner->job;
    StoredTuning *stored = &tuner->stored;
    const bool may_resume = job->is_resumed || !json_flag(job->request, "restart");
    if (may_resume && !store_find_open_tuning(job->store, stored->identity, &stored->id, error)) {
        return false;
    }
    g_autoptr(Json) state = stored->id ? store_get_search(job->store, stored->id, error)
                                       : json_object_get(tuner->first->search);
    if (!state || !adopt(tuner, state, error)) {
        return false;
    }
    const double earlier_budget = stored->outcome ? 0 : json_number(state, "budget");
    tuner->request.tuning.budget = json_number_or(job->request, "budget", earlier_budget);
    if (stored->id) {
        job_say(job, "resuming tuning %" PRId64 " after %.0f s; --restart begins a new one",
                stored->id, json_number(stored->summary, "seconds"));
    }
    stored->outcome = NULL;
    return store_insist(job->store, save, stored, error);
}

static bool run(Job *job, GError **error)
{
    g_autoptr(SideRequest) side = side_spec_read(job, job->request, error);
    if (!side) {
        return false;
    }
    Tuner tuner = {job, measure_request_for(job, GOAL_TUNE), .stored.job = job->id};
    tuner.request.sides[SIDE_A] = side;
    tuner.request.settings.may_take_cpu = !json_get(job->request, "device");
    g_autofree char *source = digest_source(&tuner);
    g_autoptr(MeasureReport) first = run_spell(&tuner, error);
    if (!first) {
        return false;
    }
    tuner.first = first;
    tuner.stored.source = source;
    g_autofree char *identity = digest_identity(&tuner);
    tuner.stored.identity = identity;
    tuner.stored.project = tuner.request.settings.project;
    tuner.stored.benchmark = json_text(first->search, "benchmark");
    tuner.stored.variant = json_text(first->search, "variant");
    tuner.stored.device = json_text(first->sides[SIDE_A].device, "name");

    g_autofree char *name = g_strdup_printf("tuning-%.16s", identity);
    g_autoptr(Lock) lock = lock_in_data(&job->workspace, name, "this tuning", error);
    const bool has_run = lock && resume_or_begin(&tuner, error) && run_spells(&tuner, error);
    json_object_put(tuner.stored.summary);
    json_object_put(tuner.stored.search);
    return has_run;
}

static bool summarise(G_GNUC_UNUSED Store *store, const StoredJob *job, JobSummary *summary,
                      G_GNUC_UNUSED GError **error)
{
    const Json *tuning = job->result;
    if (!job->is_done || !tuning) {
        return true;
    }
    double logs = 0;
    bool has_gain = false;
    JSON_EACH (best, json_get(tuning, "best")) {
        logs += log(json_number(best, "speedup"));
        has_gain |= json_text_is(best, "verdict", verdict_name(VERDICT_FASTER));
    }
    const double speedup = exp(logs / (double)json_length(json_get(tuning, "best")));
    g_autofree char *gain = speedup_text(speedup);
    if (json_text_is(tuning, "state", "inconclusive")) {
        job_summary_set_verdict(summary, verdict_name(VERDICT_INCONCLUSIVE),
                                "%.0f s were too few to settle the best configuration",
                                json_number(tuning, "budget"));
    } else if (json_text_is(tuning, "state", "failed")) {
        job_summary_set_verdict(summary, verdict_name(VERDICT_FAILED), "no configuration works");
    } else if (isnan(speedup)) {
        job_summary_set_verdict(summary, status_name(STATUS_OK), "found the best configuration");
    } else if (!has_gain) {
        job_summary_set_verdict(summary, status_name(STATUS_OK),
                                "no configuration is shown to be faster than the default");
    } else {
        job_summary_set_verdict(summary, status_name(STATUS_OK),
                                "the best configuration is %s as fast as the default", gain);
    }
    return true;
}

const JobKind tuning_job_kind = {
    .name = "tune",
    .fields = tune_fields,
    .accept = accept_request,
    .run = run,
    .summarise = summarise,
};
