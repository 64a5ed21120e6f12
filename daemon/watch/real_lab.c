/* A night's lab on this machine: the watch's mirror, three checkouts of it, and the job's device.
 */
#include "watch/lab.h"

#include "base/files.h"
#include "host/locks.h"
#include "jobs/run_job.h"
#include "measure/comparison.h"
#include "model/regression.h"
#include "model/run_document.h"
#include "source/git.h"

enum { FETCH_ATTEMPTS = 3, DEFAULT_REPEAT = 3 };
static const double seconds_per_case = 0.1;

typedef struct {
    Lab lab;
    Job *job;
    const Json *watch;
    char *directory;
    Mirror mirror;
    char *tip;      /* the commit in the checkout of that name */
    Side *measured; /* last; NULL if it could not be opened */
    Json *reports;
} RealLab;

static char *fetch(Lab *lab, GError **error)
{
    RealLab *real = (RealLab *)lab;
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) failure = NULL;
        char *commit = mirror_fetch(&real->mirror, &failure);
        if (commit || !job_may_continue(real->job, error)) {
            return commit;
        }
        if (attempt == FETCH_ATTEMPTS || g_path_is_absolute(real->mirror.url)) {
            return fail_null(error, ERROR_UNAVAILABLE, "cannot fetch %s: %s", real->mirror.branch,
                             failure->message);
        }
        job_say(real->job, "cannot fetch; trying again: %s", failure->message);
        if (!job_sleep(real->job, attempt * attempt, error)) {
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

static Commit *describe(Lab *lab, const char *commit, GError **error)
{
    return mirror_describe(&((RealLab *)lab)->mirror, commit, error);
}

/* Hands on what ends the night, and answers whether it goes on. */
static bool survives(GError **fault, GError **error)
{
    return !*fault || fault_of_error(*fault) == FAULT_REQUEST || propagate_if_set(error, fault);
}

static char *check_out(RealLab *real, const char *entry, const char *directory, const char *commit,
                       GError **error)
{
    if (!mirror_check_out(&real->mirror, directory, commit, error)) {
        return NULL;
    }
    g_autofree char *path = g_canonicalize_filename(entry, directory);
    return g_file_test(path, G_FILE_TEST_EXISTS)
               ? g_steal_pointer(&path)
               : fail_null(error, ERROR_NOT_FOUND, "%s is not in %.7s", entry, commit);
}

/* A fresh build is made in `directory`, which keeps its build directory from night to night. */
static Side *open_build(RealLab *real, const char *entry, Build build, const char *directory,
                        const char *keep_in, GError **error)
{
    g_autoptr(Json) spec = json_object_new_object();
    json_set_format(spec, "label", "%s@%.7s", entry, build.commit);
    json_set_text(spec, "name", strcmp(entry, ".") == 0 ? json_text(real->watch, "name") : NULL);
    if (build.checkpoint) {
        json_set_int(spec, "checkpoint", build.checkpoint);
    } else {
        g_autofree char *path = check_out(real, entry, directory, build.commit, error);
        if (!path) {
            return NULL;
        }
        json_set_text(spec, "benchmark", path);
    }
    Side *side = side_open(real->job, spec, keep_in, error);
    if (side) {
        side->revision = side->revision ? side->revision : json_object_new_object();
        json_set_text(side->revision, "commit", build.commit);
        json_set_text(side->revision, "branch", real->mirror.branch);
        /* A build that touches a tracked file is still that commit's build. */
        json_set_text(side->revision, "purpose", "track");
    }
    return side;
}

static Side *open_in(RealLab *real, const char *entry, Build build, const char *checkout,
                     const GPtrArray *keys, GError **error)
{
    g_autofree char *directory = g_build_filename(real->directory, checkout, NULL);
    Side *side = open_build(real, entry, build, directory, NULL, error);
    if (side && keys) {
        g_autoptr(Json) cases = json_object_new_array();
        EACH (SeriesKey, key, keys) {
            series_key_to_json(key, json_append_object(cases));
        }
        side_narrow(side, cases);
    }
    return side;
}

static bool add_results(RealLab *real, Side *side, GPtrArray *results, GError **error)
{
    const int64_t repeat = (int64_t)json_number_or(real->watch, "repeat", DEFAULT_REPEAT);
    g_autoptr(Lock) lock = lock_device(real->job, error);
    g_autoptr(Json) entries = json_object_new_array();
    if (!lock || !side_units(side, error)) {
        return false;
    }
    side->program.keeps_timeline = !side->only;
    if (json_length(side->units) > 0 &&
        !side_add_rounds(side, repeat, seconds_per_case, entries, error)) {
        return false;
    }
    JSON_EACH (entry, entries) {
        Result *result = result_from_json(entry, &(SeriesKey){0}, error);
        if (!result) {
            return false;
        }
        g_ptr_array_add(results, result);
    }
    return true;
}

static GPtrArray *measure(Lab *lab, const char *entry, Build build, const GPtrArray *keys,
                          Failure **failure, GError **error)
{
    RealLab *real = (RealLab *)lab;
    g_autoptr(GError) fault = NULL;
    g_autoptr(GPtrArray) results = results_new();
    if (!keys) {
        g_free(real->tip);
        real->tip = g_strdup(build.commit);
    }
    g_clear_pointer(&real->measured, side_free);
    Side *side = real->measured = open_in(real, entry, build, keys ? "good" : "tip", keys, &fault);
    if (!side || !add_results(real, side, results, &fault)) {
        *failure = failure_from_error(fault);
    } else if (side->failure) {
        *failure = failure_new(FAULT_COMMIT, status_from_name(json_text(side->failure, "status")),
                               "%s", json_text_or(side->failure, "reason", ""));
    }
    return survives(&fault, error) ? g_steal_pointer(&results) : NULL;
}

static Json *store_without_side(RealLab *real, Json *entries, GError **error)
{
    g_autofree char *tip = g_build_filename(real->directory, "tip", NULL);
    g_autoptr(Revision) described = git_describe(tip, real->job->cancellable, error);
    if (!described) {
        return NULL;
    }
    g_autoptr(Json) revision = revision_to_json(described);
    json_set_text(revision, "commit", real->tip);
    json_set_text(revision, "branch", real->mirror.branch);
    json_set_text(revision, "purpose", "track");
    g_autoptr(Json) document = run_document_new(real->job, revision);
    json_set(document, "results", json_object_get(entries));
    return run_document_store(real->job, document, error);
}

static bool record(Lab *lab, const GPtrArray *results, int64_t *run, GError **error)
{
    RealLab *real = (RealLab *)lab;
    g_autoptr(Json) entries = json_object_new_array();
    EACH (Result, result, results) {
        json_append(entries, result_to_json(result));
    }
    g_autoptr(Json) stored = real->measured ? side_store(real->measured, entries, false, error)
                                            : store_without_side(real, entries, error);
    g_clear_pointer(&real->measured, side_free);
    *run = json_int(stored, "run");
    return stored != NULL;
}

static Json *find_case(const Json *items, const SeriesKey *key)
{
    JSON_EACH (item, items) {
        g_autofree SeriesKey *its =
            json_text_is(item, "benchmark", key->benchmark) ? series_key_from_json(item) : NULL;
        if (its && is_same_case(its, key)) {
            return item;
        }
    }
    return NULL;
}

static Outcome read_outcome(Json *report, const SeriesKey *key)
{
    const Json *item = find_case(json_get(report, "comparisons"), key);
    const bool has_differences = json_length(json_get(item, "differences")) > 0;
    return (Outcome){
        .verdict = verdict_from_name(json_text(item, "verdict")),
        .has_old_failed =
            json_text_is(item, "failed_side", "a") || find_case(json_get(report, "only_b"), key),
        .before = json_number(json_get(item, "a"), "value"),
        .after = json_number(json_get(item, "b"), "value"),
        .ratio = {json_number(item, "ratio"), json_number(item, "low"), json_number(item, "high")},
        .noise = json_number(item, "noise"),
        .report = report,
        .differences = json_get(has_differences ? item : report, "differences"),
    };
}

static bool compare(Lab *lab, const Question *question, Outcome *outcomes, GError **error)
{
    RealLab *real = (RealLab *)lab;
    const ComparisonRules rules = {
        .threshold = question->threshold,
        .deadline = g_get_monotonic_time() + (int64_t)(question->seconds * G_USEC_PER_SEC),
    };
    const char *checkout = g_strcmp0(question->new.commit, real->tip) == 0 ? "tip" : "bad";
    g_autoptr(GError) fault = NULL;
    g_autoptr(Side) a =
        open_in(real, question->entry, question->old, "good", question->keys, &fault);
    g_autoptr(Side) b =
        a ? open_in(real, question->entry, question->new, checkout, question->keys, &fault) : NULL;
    Json *report = b ? comparison_run(real->job, a, b, &rules, &fault) : NULL;
    json_append(real->reports, report);
    EACH (SeriesKey, key, question->keys) {
        outcomes[key_index] = read_outcome(report, key);
        outcomes[key_index].has_old_failed |= !a || a->failure;
        outcomes[key_index].takes_params = a && !a->command;
    }
    return survives(&fault, error);
}

static bool make_checkpoint(RealLab *real, const char *entry, const char *commit, const char *kept,
                            int64_t *checkpoint, GError **error)
{
    /* A command stays where it was built; of a file, only the library is kept. */
    g_autofree char *scratch = g_build_filename(real->directory, "good", NULL);
    g_autofree char *path = check_out(real, entry, scratch, commit, error);
    const bool is_command = path && g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autoptr(Side) side =
        path ? open_build(real, entry, (Build){commit, 0}, is_command ? kept : scratch, kept, error)
             : NULL;
    g_autoptr(Json) tree = json_object_new_object();
    json_set_text(tree, "main", is_command ? NULL : entry);
    json_set_text(tree, "inner", is_command ? entry : NULL);
    json_set_text(tree, "path", path);
    json_set_text(tree, "commit", commit);
    return side && !side->failure && side_add_checkpoint(side, tree, kept, checkpoint, error);
}

static bool keep(Lab *lab, const char *entry, const char *commit, int64_t *checkpoint,
                 GError **error)
{
    RealLab *real = (RealLab *)lab;
    g_autoptr(GError) fault = NULL;
    g_autofree char *kept = side_make_kept_directory(real->job, error);
    *checkpoint = 0;
    if (kept && !make_checkpoint(real, entry, commit, kept, checkpoint, &fault)) {
        remove_tree(kept);
    }
    return kept && survives(&fault, error);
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

Lab *real_lab_new(Job *job, const Json *watch)
{
    char *directory = g_build_filename(job->files_directory, "watches", json_text(watch, "name"),
                                       json_text(job->device, "id"), NULL);
    const RealLab real = {
        .lab = {fetch, is_ancestor, list_commits, describe, measure, record, compare, keep, now,
                say_in_log},
        .job = job,
        .watch = watch,
        .directory = directory,
        .mirror = {directory, json_text(watch, "repository"), json_text(watch, "branch"),
                   job->cancellable},
        .reports = json_object_new_array(),
    };
    return g_memdup2(&real, sizeof real);
}

void real_lab_free(Lab *lab)
{
    RealLab *real = (RealLab *)lab;
    g_clear_pointer(&real->measured, side_free);
    json_object_put(real->reports);
    g_free(real->directory);
    g_free(real->tip);
    g_free(real);
}
