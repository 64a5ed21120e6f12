/* A night's real lab: the watch's mirror, three checkouts of it, and the job's device.
 */
#include "watch/lab.h"

#include "base/files.h"
#include "base/times.h"
#include "executors/execution.h"
#include "executors/roster.h"
#include "frontends/selection.h"
#include "host/reach.h"
#include "jobs/checkpoint.h"
#include "jobs/measuring.h"
#include "jobs/recording.h"
#include "jobs/side_spec.h"
#include "store/watches.h"
#include "watch/yielding.h"

enum { FETCH_ATTEMPTS = 3, DEFAULT_REPEAT = 3 };
static const double seconds_per_case = 0.1;

typedef struct {
    Lab lab;
    Job *job;
    const Json *watch;
    LabUse use;
    char *directory;
    ReachScope reading; /* of that directory: each checkout borrows the mirror's objects */
    Mirror mirror;
    char *tip;               /* the commit in the checkout of that name */
    MeasureReport *measured; /* last */
    GHashTable *tonight; /* results by their keys, for the names by which a command selects them */
    GHashTable *commits; /* by their ids */
    GHashTable *fingerprints; /* by commit and entry */
    Json *reports;
} RealLab;

static char *fetch(Lab *lab, GError **error)
{
    RealLab *real = (RealLab *)lab;
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) failure = NULL;
        char *commit = mirror_fetch(&real->mirror, &failure);
        if (commit || !workspace_may_continue(&real->job->workspace, error)) {
            return commit;
        }
        if (attempt == FETCH_ATTEMPTS || g_path_is_absolute(real->mirror.url)) {
            return fail_null(error, ERROR_UNAVAILABLE, "cannot fetch %s: %s", real->mirror.branch,
                             failure->message);
        }
        job_say(real->job, "cannot fetch; trying again: %s", failure->message);
        if (!workspace_sleep(&real->job->workspace, attempt * attempt, error)) {
            return NULL;
        }
    }
}

static bool is_ancestor(Lab *lab, const char *ancestor, const char *commit, bool *answer,
                        GError **error)
{
    return mirror_is_ancestor(&((RealLab *)lab)->mirror, ancestor, commit, answer, error);
}

static char **list_commits(Lab *lab, const char *from, const char *to, GError **error)
{
    return mirror_list_commits(&((RealLab *)lab)->mirror, from, to, error);
}

/* Each series that a commit has moved asks for it, while the store is locked. */
static Commit *describe(Lab *lab, const char *commit, GError **error)
{
    RealLab *real = (RealLab *)lab;
    Commit *known = g_hash_table_lookup(real->commits, commit);
    if (!known) {
        known = mirror_describe(&real->mirror, commit, error);
        if (!known) {
            return NULL;
        }
        g_hash_table_insert(real->commits, g_strdup(commit), known);
    }
    const Commit copy = {g_strdup(known->subject), g_strdup(known->author), g_strdup(known->parent),
                         g_strdupv(known->files)};
    return g_memdup2(&copy, sizeof copy);
}

/* Hands on what ends the night, and answers whether it goes on. */
static bool survives(const MeasureReport *report, GError **error)
{
    for (int i = 0; report && i < SIDES; i++) {
        const Failure *failure = report->sides[i].failure;
        if (failure && failure->fault == FAULT_MACHINE) {
            return failure_to_error(failure, error);
        }
    }
    return report != NULL;
}

/* A commit that cannot be checked out, as when its submodule is gone, must not end every search
 * that comes across it. Answers whether the night goes on. */
static bool passes_over(const RealLab *real, const GError *fault, GError **error)
{
    job_say(real->job, "cannot check out: %s", fault->message);
    return workspace_may_continue(&real->job->workspace, error);
}

/* A fresh build is made in `directory`, which keeps its build directory from night to night. */
static Json *prepare_spec(const RealLab *real, const char *entry, Build build,
                          const char *directory, GError **error)
{
    if (!build.checkpoint && !mirror_check_out(&real->mirror, directory, build.commit, error)) {
        return NULL;
    }
    g_autofree char *path = g_canonicalize_filename(entry, directory);
    Json *spec = json_object_new_object();
    json_set_format(spec, "label", "%s@%.7s", entry, build.commit);
    json_set_text(spec, "name", strcmp(entry, ".") == 0 ? json_text(real->watch, "name") : NULL);
    if (build.checkpoint) {
        json_set_int(spec, "checkpoint", build.checkpoint);
    } else {
        json_set_text(spec, "benchmark", path);
    }
    Json *revision = json_add_object(spec, "revision");
    json_set_text(revision, "commit", build.commit);
    json_set_text(revision, "branch", real->mirror.branch);
    /* A build that touches a tracked file is still that commit's build. */
    json_set_text(revision, "purpose", "track");
    return spec;
}

/* A checkpoint is rebuilt from this checkout, which a backup leaves out. */
static bool prepare_rebuild(const RealLab *real, const SideRequest *side, const char *commit,
                            GError **error)
{
    g_autofree char *checkout = g_build_filename(real->directory, "good", NULL);
    /* A build from another machine has always moved, as this one sees it. */
    const bool has_moved = side->kept.has_moved && !real->job->workspace.remote;
    return (!has_moved && g_file_test(checkout, G_FILE_TEST_IS_DIR)) ||
           mirror_check_out(&real->mirror, checkout, commit, error);
}

static SideRequest *prepare_side(const RealLab *real, const char *entry, Build build,
                                 const char *checkout, GError **error)
{
    g_autofree char *directory = g_build_filename(real->directory, checkout, NULL);
    g_autoptr(Json) spec = prepare_spec(real, entry, build, directory, error);
    g_autoptr(SideRequest) side = spec ? side_spec_read(real->job, spec, error) : NULL;
    if (side && !build.checkpoint) {
        side->checkout = g_steal_pointer(&directory);
    }
    return side && (!build.checkpoint || prepare_rebuild(real, side, build.commit, error))
               ? g_steal_pointer(&side)
               : NULL;
}

/* Of the series with those keys, or for NULL of all. */
static MeasureReport *measure_keys(RealLab *real, MeasureRequest *request, const GPtrArray *keys,
                                   GError **error)
{
    g_autoptr(GPtrArray) only = keys ? results_new() : NULL;
    EACH (const SeriesKey, key, keys) {
        const Result *known = g_hash_table_lookup(real->tonight, key);
        g_ptr_array_add(only, known ? result_copy(known) : result_new(key, STATUS_SKIPPED, NULL));
    }
    request->only = only;
    request->allows_unknown_params = true;
    if (real->use == LAB_OF_BACKFILL && !yield_to_other_jobs(real->job, error)) {
        return NULL;
    }
    g_autoptr(MeasureReport) report = execute(&real->job->workspace, request, error);
    return survives(report, error) ? g_steal_pointer(&report) : NULL;
}

static bool expect_watched(const RealLab *real, const char *entry, SideReport *report,
                           GError **error)
{
    const WatchKey key = {json_text(real->watch, "name"),
                          json_text(real->job->workspace.device, "id"), entry};
    g_autoptr(GPtrArray) baselines = store_list_baselines(real->job->store, &key, error);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    EACH (Baseline, baseline, baselines) {
        g_ptr_array_add(keys, baseline->key);
    }
    side_report_expect(report, keys);
    return baselines != NULL;
}

static GPtrArray *take_reading(Lab *lab, const char *entry, Build build, const GPtrArray *keys,
                               Failure **failure, GError **error)
{
    RealLab *real = (RealLab *)lab;
    if (!keys) {
        g_free(real->tip);
        real->tip = g_strdup(build.commit);
    }
    g_autoptr(GError) fault = NULL;
    const bool is_needed = !keys && real->use == LAB_OF_NIGHT;
    g_autoptr(SideRequest) side =
        prepare_side(real, entry, build, keys ? "good" : "tip", is_needed ? error : &fault);
    if (fault) {
        *failure = failure_new(FAULT_UNKNOWN, STATUS_DISTURBED, "%s", fault->message);
        return passes_over(real, fault, error) ? results_new() : NULL;
    }
    MeasureRequest request = measure_request_for(real->job, GOAL_READ);
    request.sides[SIDE_A] = side;
    request.reading.rounds = (int64_t)json_number_or(real->watch, "repeat", DEFAULT_REPEAT);
    request.reading.seconds = seconds_per_case;
    g_clear_pointer(&real->measured, measure_report_free);
    real->measured = side ? measure_keys(real, &request, keys, error) : NULL;
    if (!real->measured) {
        return NULL;
    }
    SideReport *report = &real->measured->sides[SIDE_A];
    if (report->is_timed_by_default && !expect_watched(real, entry, report, error)) {
        return NULL;
    }
    *failure = failure_copy(report->failure);
    EACH (const Result, result, keys ? NULL : report->results) {
        Result *copy = result_copy(result);
        g_hash_table_replace(real->tonight, copy->key, copy);
    }
    return g_ptr_array_ref(report->results);
}

static bool record(Lab *lab, const GPtrArray *results, int64_t *run, GError **error)
{
    const RealLab *real = (RealLab *)lab;
    SideReport side = real->measured->sides[SIDE_A];
    side.results = (GPtrArray *)results;
    const double moment = json_number(side.revision, "order_time") * G_USEC_PER_SEC;
    if (real->use == LAB_OF_BACKFILL && moment < (double)g_get_real_time()) {
        json_set(side.revision, "time", time_to_json((int64_t)moment));
    }
    return record_run(real->job, &side, false, run, error);
}

static Outcome failed_outcome(bool has_old_failed)
{
    return (Outcome){
        .verdict = VERDICT_FAILED,
        .has_old_failed = has_old_failed,
        .before = NAN,
        .after = NAN,
        .ratio = {NAN, NAN, NAN},
        .noise = NAN,
    };
}

static const Outcome identical_outcome = {
    .verdict = VERDICT_SAME,
    .before = NAN,
    .after = NAN,
    .ratio = {1, 1, 1},
    .noise = NAN,
    .code = CODE_IDENTICAL,
};

/* `compared` is NULL if the report has no such case. */
static Outcome read_outcome(const MeasureReport *report, const Compared *compared,
                            const SeriesKey *key)
{
    if (compared) {
        return (Outcome){
            .verdict = compared->verdict,
            .has_old_failed =
                compared->verdict == VERDICT_FAILED && compared->failed_side == SIDE_A,
            .before = compared->values[SIDE_A],
            .after = compared->values[SIDE_B],
            .ratio = compared->ratio,
            .noise = compared->noise,
            .code = compared->code,
        };
    }
    bool has_old_failed = report->sides[SIDE_A].failure != NULL;
    EACH (const Result, only_new, report->unpaired[SIDE_B]) {
        has_old_failed |= series_key_equal(only_new->key, key);
    }
    return failed_outcome(has_old_failed);
}

/* A command may print params that are none of its axes, and so cannot be asked for. */
static bool takes_params(const SideReport *side, const SeriesKey *key)
{
    g_autoptr(Json) params = json_tokener_parse(key->params);
    return json_object_object_length(side->axes) > 0 &&
           selection_check_params(params, side->axes, NULL);
}

static bool compare(Lab *lab, const Question *question, Outcome *outcomes, GError **error)
{
    RealLab *real = (RealLab *)lab;
    const char *checkout = g_strcmp0(question->new.commit, real->tip) == 0 ? "tip" : "bad";
    g_autoptr(GError) failure = NULL;
    g_autoptr(SideRequest) a = prepare_side(real, question->entry, question->old, "good", &failure);
    g_autoptr(SideRequest) b =
        a ? prepare_side(real, question->entry, question->new, checkout, &failure) : NULL;
    if (failure) {
        for (guint i = 0; i < question->keys->len; i++) {
            outcomes[i] = failed_outcome(!a);
        }
        return passes_over(real, failure, error);
    }
    MeasureRequest request = measure_request_for(real->job, GOAL_COMPARE);
    request.sides[SIDE_A] = a;
    request.sides[SIDE_B] = b;
    request.comparison.threshold = question->threshold;
    request.comparison.skips_identical = !question->runs_identical;
    request.comparison.deadline =
        g_get_monotonic_time() + (int64_t)(question->seconds * G_USEC_PER_SEC);
    g_autoptr(MeasureReport) report = measure_keys(real, &request, question->keys, error);
    if (report && report->is_identical && !question->runs_identical) {
        for (guint i = 0; i < question->keys->len; i++) {
            outcomes[i] = identical_outcome;
        }
        return true;
    }
    Json *shown = report ? record_comparison(real->job, report, error) : NULL;
    if (!shown) {
        return false;
    }
    json_append(real->reports, shown);
    g_autoptr(GHashTable) cases = g_hash_table_new(series_key_hash, series_key_equal);
    EACH (Compared, compared, report->compared) {
        g_hash_table_insert(cases, compared->sides[SIDE_B]->key, compared);
    }
    EACH (const SeriesKey, key, question->keys) {
        const Compared *compared = g_hash_table_lookup(cases, key);
        outcomes[key_index] = read_outcome(report, compared, key);
        outcomes[key_index].report = shown; /* which holds the differences too */
        outcomes[key_index].differences = compared && json_length(compared->differences) > 0
                                              ? compared->differences
                                              : report->differences;
        outcomes[key_index].takes_params = takes_params(&report->sides[SIDE_B], key);
    }
    return true;
}

static bool make_checkpoint(RealLab *real, const char *entry, const char *commit, const char *kept,
                            int64_t *checkpoint, GError **error)
{
    const Build build = {commit, 0};
    g_autofree char *scratch = g_build_filename(real->directory, "good", NULL);
    g_autofree char *path = g_canonicalize_filename(entry, scratch);
    g_autoptr(GError) fault = NULL;
    g_autoptr(Json) spec = prepare_spec(real, entry, build, scratch, &fault);
    if (!spec) {
        return passes_over(real, fault, error);
    }
    /* A directory is built where it will stay, because builds remember their own paths. */
    const bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (is_directory) {
        json_object_put(spec);
        spec = prepare_spec(real, entry, build, kept, error);
    }
    g_autoptr(SideRequest) side = spec ? side_spec_read(real->job, spec, error) : NULL;
    if (!side) {
        return false;
    }
    side->keep_in = kept;
    side->checkout = g_strdup(is_directory ? kept : scratch);
    MeasureRequest request = measure_request_for(real->job, GOAL_BUILD);
    request.sides[SIDE_A] = side;
    g_autoptr(MeasureReport) report = measure_keys(real, &request, NULL, error);
    if (!report || report->sides[SIDE_A].failure) {
        return report != NULL;
    }
    g_autoptr(Json) tree = json_object_new_object();
    json_set_text(tree, is_directory ? "inner" : "main", entry);
    json_set_text(tree, "path", path);
    json_set_text(tree, "commit", commit);
    return checkpoint_add(real->job, spec, &report->sides[SIDE_A], tree, kept, checkpoint, error);
}

static bool keep(Lab *lab, const char *entry, const char *commit, int64_t *checkpoint,
                 GError **error)
{
    RealLab *real = (RealLab *)lab;
    g_autofree char *kept = checkpoint_make_directory(real->job, error);
    *checkpoint = 0;
    const bool goes_on = kept && make_checkpoint(real, entry, commit, kept, checkpoint, error);
    if (kept && !*checkpoint) {
        remove_tree(kept);
    }
    return goes_on;
}

/* It is built where a probe is compared, so that the comparison finds the build made. */
static char *build_fingerprint(RealLab *real, const char *entry, const char *commit, GError **error)
{
    const char *checkout = g_strcmp0(commit, real->tip) == 0 ? "tip" : "bad";
    g_autoptr(GError) fault = NULL;
    g_autoptr(SideRequest) side = prepare_side(real, entry, (Build){commit, 0}, checkout, &fault);
    if (!side) {
        return passes_over(real, fault, error) ? g_strdup("") : NULL;
    }
    MeasureRequest request = measure_request_for(real->job, GOAL_BUILD);
    request.sides[SIDE_A] = side;
    g_autoptr(MeasureReport) report = measure_keys(real, &request, NULL, error);
    if (!report) {
        return NULL;
    }
    const SideReport *built = &report->sides[SIDE_A];
    return g_strdup(built->fingerprint && !built->failure ? built->fingerprint : "");
}

static const char *fingerprint(Lab *lab, const char *entry, const char *commit, GError **error)
{
    RealLab *real = (RealLab *)lab;
    g_autofree char *key = g_strconcat(commit, ":", entry, NULL);
    char *found = g_hash_table_lookup(real->fingerprints, key);
    if (!found) {
        found = build_fingerprint(real, entry, commit, error);
        g_hash_table_insert(real->fingerprints, g_steal_pointer(&key), found);
    }
    return found;
}

static int64_t now(Lab *lab)
{
    (void)lab;
    return g_get_real_time();
}

static void say_in_log(Lab *lab, const char *text)
{
    job_say(((RealLab *)lab)->job, "%s", text);
}

static char *choose_directory(const Workspace *workspace, const char *watch, LabUse use)
{
    g_autofree char *device = device_file_name(json_text(workspace->device, "id"));
    return use == LAB_OF_BACKFILL
               ? g_build_filename(workspace->work_directory, "backfill", NULL)
               : g_build_filename(workspace->files_directory, "watches", watch, device, NULL);
}

Lab *real_lab_new(Job *job, const Json *watch, LabUse use)
{
    job_follow_watch(job, watch);
    char *directory = choose_directory(&job->workspace, json_text(watch, "name"), use);
    /* A night runs a benchmark hundreds of times, and a failure brings its own last words. */
    job->workspace.omits_output = true;
    const RealLab real = {
        .lab = {fetch, is_ancestor, list_commits, describe, take_reading, record, compare, keep,
                now, say_in_log, fingerprint, job->is_resumed},
        .job = job,
        .watch = watch,
        .use = use,
        .directory = directory,
        .reading = reach_grant(directory, ACCESS_READ),
        .mirror = {directory, json_text(watch, "repository"), json_text(watch, "branch"),
                   job->workspace.cancellable},
        .tonight = g_hash_table_new_full(series_key_hash, series_key_equal, NULL,
                                         (GDestroyNotify)result_free),
        .commits =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)commit_free),
        .fingerprints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .reports = json_object_new_array(),
    };
    return g_memdup2(&real, sizeof real);
}

const Mirror *real_lab_mirror(const Lab *lab)
{
    return &((const RealLab *)lab)->mirror;
}

void real_lab_free(Lab *lab)
{
    RealLab *real = (RealLab *)lab;
    g_clear_pointer(&real->measured, measure_report_free);
    g_hash_table_unref(real->tonight);
    g_hash_table_unref(real->commits);
    g_hash_table_unref(real->fingerprints);
    json_object_put(real->reports);
    reach_leave(&real->reading);
    g_free(real->directory);
    g_free(real->tip);
    g_free(real);
}
