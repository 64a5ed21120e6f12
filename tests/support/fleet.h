/* A watch's real nights and a real store, on devices whose times a table gives exactly. */
#ifndef WARPTREND_TESTS_FLEET_H
#define WARPTREND_TESTS_FLEET_H

#include "analysis/paired.h"
#include "noise.h"
#include "store/jobs.h"
#include "store/runs.h"
#include "store/sql.h"
#include "store/watches.h"
#include "watch/night.h"

typedef enum { H100, A100, L4, OTHER_H100, DEVICES } Device;
static const char *const device_ids[DEVICES] = {"h100:gpu", "lab:0", "lab:1", "cloud:gpu"};
static const char *const device_models[DEVICES] = {"H100", "A100", "L4", "H100"};

enum { CASES = 2, MOST_COMMITS = 1000, ABSENT = 0, CRASHES = -1, DOES_NOT_BUILD = -2 };
static const char *const case_names[CASES] = {"a", "b"};

/* A commit's time for each device and case. */
typedef struct {
    double of[DEVICES][CASES];
    const char *code; /* its fingerprint; NULL if that is not known */
} Times;

/* The commits are "c0", "c1" and so on. */
typedef struct {
    char *directory;
    Store *store;
    Times commits[MOST_COMMITS];
    int count;
    bool is_noisy[DEVICES]; /* its comparisons are inconclusive */
    GRand *random;          /* may be NULL, for exact readings */
    double scatter;         /* of readings, as a fraction */
} Fleet;

typedef struct {
    Lab lab;
    const Fleet *fleet;
    Store *store;
    Device device;
    int64_t job;
    int tip;
    int measured;           /* last */
    int runs[MOST_COMMITS]; /* how often each has had the device */
} FleetLab;

static int commit_index(const char *commit)
{
    return (int)g_ascii_strtoll(commit + 1, NULL, 10);
}

static char *commit_name(int index)
{
    return g_strdup_printf("c%d", index);
}

static char *fleet_fetch(Lab *lab, G_GNUC_UNUSED GError **error)
{
    return commit_name(((FleetLab *)lab)->tip);
}

static bool fleet_is_ancestor(G_GNUC_UNUSED Lab *lab, const char *ancestor, const char *commit,
                              bool *answer, G_GNUC_UNUSED GError **error)
{
    *answer = commit_index(ancestor) <= commit_index(commit);
    return true;
}

static char **fleet_list_commits(G_GNUC_UNUSED Lab *lab, const char *from, const char *to,
                                 G_GNUC_UNUSED GError **error)
{
    char **commits = g_new0(char *, MOST_COMMITS);
    for (int i = 0; commit_index(from) + i < commit_index(to); i++) {
        commits[i] = commit_name(commit_index(from) + i + 1);
    }
    return commits;
}

static Commit *fleet_describe(G_GNUC_UNUSED Lab *lab, const char *id, G_GNUC_UNUSED GError **error)
{
    const int index = commit_index(id);
    const Commit commit = {g_strdup("A change"), g_strdup("Someone"),
                           index > 0 ? commit_name(index - 1) : NULL, NULL};
    return g_memdup2(&commit, sizeof commit);
}

static GPtrArray *fleet_measure(Lab *lab, G_GNUC_UNUSED const char *entry, Build build,
                                G_GNUC_UNUSED const GPtrArray *keys, Failure **failure,
                                G_GNUC_UNUSED GError **error)
{
    FleetLab *own = (FleetLab *)lab;
    const Fleet *fleet = own->fleet;
    GPtrArray *results = results_new();
    own->measured = commit_index(build.commit);
    own->runs[own->measured]++;
    const double *times = fleet->commits[own->measured].of[own->device];
    if (times[0] == DOES_NOT_BUILD) {
        *failure = failure_new(FAULT_COMMIT, STATUS_BUILD_FAILED, "a typing error");
        return results;
    }
    for (int i = 0; i < CASES; i++) {
        const double time = times[i];
        const double error_of_reading =
            fleet->random ? fleet->scatter * draw_normal(fleet->random) : 0;
        const SeriesKey key = {"w",    case_names[i], "",  "{}", device_models[own->device],
                               "time", "wall",        "ns"};
        if (time != ABSENT) {
            Result *result = result_new(&key, time == CRASHES ? STATUS_CRASHED : STATUS_OK, NULL);
            result->estimate.median = time == CRASHES ? NAN : time * exp(error_of_reading);
            g_ptr_array_add(results, result);
        }
    }
    return results;
}

static bool fleet_record(Lab *lab, const GPtrArray *results, int64_t *id, GError **error)
{
    const FleetLab *own = (FleetLab *)lab;
    g_autofree char *commit = commit_name(own->measured);
    const Run run = {
        .project = "w",
        .commit = commit,
        .branch = "main",
        .device = device_models[own->device],
        .time = g_get_real_time(),
        .commit_time = -1,
        .position = own->measured + 1,
        .is_tracked = true,
        .results = (GPtrArray *)results,
    };
    Receipt receipt = {0};
    const bool is_stored = store_insert_run(own->store, &run, own->job, &receipt, error);
    *id = receipt.id;
    return is_stored;
}

static Outcome fleet_judge(double old, double new, double threshold, bool is_noisy)
{
    if (old <= 0 || new <= 0) {
        return (Outcome){
            .verdict = VERDICT_FAILED, .has_old_failed = old <= 0, .ratio = {NAN, NAN, NAN}};
    }
    const double ratio = new / old;
    const double margin = is_noisy ? 2 : 1.001;
    const Estimate estimate = {ratio, ratio / margin, ratio * margin};
    return (Outcome){paired_verdict(estimate, threshold), .before = old, .after = new,
                     .ratio = estimate};
}

static bool fleet_compare(Lab *lab, const Question *question, Outcome *outcomes,
                          G_GNUC_UNUSED GError **error)
{
    FleetLab *own = (FleetLab *)lab;
    own->runs[commit_index(question->old.commit)]++;
    own->runs[commit_index(question->new.commit)]++;
    const double *old = own->fleet->commits[commit_index(question->old.commit)].of[own->device];
    const double *new = own->fleet->commits[commit_index(question->new.commit)].of[own->device];
    EACH (SeriesKey, key, question->keys) {
        const int i = strcmp(key->benchmark, case_names[0]) != 0;
        outcomes[key_index] =
            fleet_judge(old[i], new[i], question->threshold, own->fleet->is_noisy[own->device]);
    }
    return true;
}

static bool fleet_keep(G_GNUC_UNUSED Lab *lab, G_GNUC_UNUSED const char *entry,
                       G_GNUC_UNUSED const char *commit, int64_t *checkpoint,
                       G_GNUC_UNUSED GError **error)
{
    *checkpoint = 0;
    return true;
}

static int64_t fleet_now(G_GNUC_UNUSED Lab *lab)
{
    return g_get_real_time();
}

static void fleet_say(G_GNUC_UNUSED Lab *lab, G_GNUC_UNUSED const char *text)
{
}

static const char *fleet_fingerprint(Lab *lab, G_GNUC_UNUSED const char *entry, const char *commit,
                                     G_GNUC_UNUSED GError **error)
{
    const char *code = ((FleetLab *)lab)->fleet->commits[commit_index(commit)].code;
    return code ? code : "";
}

static void fleet_commit(Fleet *fleet, Times times)
{
    g_assert_cmpint(fleet->count, <, MOST_COMMITS);
    fleet->commits[fleet->count++] = times;
}

/* A job that will measure what is the tip now. */
static FleetLab fleet_queue(const Fleet *fleet, const char *kind, Device device)
{
    g_autoptr(Json) request = json_object_new_object();
    const NewJob job = {kind, "w", device_ids[device], DAEMON_RUNNER, PRIORITY_SCHEDULED, request};
    FleetLab own = {
        .lab = {fleet_fetch, fleet_is_ancestor, fleet_list_commits, fleet_describe, fleet_measure,
                fleet_record, fleet_compare, fleet_keep, fleet_now, fleet_say, fleet_fingerprint},
        .fleet = fleet,
        .store = fleet->store,
        .device = device,
        .tip = fleet->count - 1,
    };
    g_assert_true(store_add_job(fleet->store, &job, &own.job, NULL));
    return own;
}

static void fleet_end(const FleetLab *own, const char *state)
{
    g_assert_true(store_finish_job(own->store, own->job, state, NULL, NULL, NULL));
}

static void fleet_run(FleetLab *own)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) watch = store_get_watch(own->store, "w", NULL);
    g_auto(NightReport) report = {0};
    night_run(&own->lab, own->store, watch, device_ids[own->device], own->job, &report, &error);
    g_assert_no_error(error);
    fleet_end(own, "done");
}

#endif
