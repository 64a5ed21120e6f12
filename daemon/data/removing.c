#include "data/removing.h"

#include "base/files.h"
#include "host/job_user.h"
#include "outbox/outbox.h"
#include "regressions/detection.h"
#include "store/history_lock.h"
#include "store/runs.h"
#include "store/triage.h"

static bool check_exists(const Json *plan, const Doomed *doomed, GError **error)
{
    if (json_int(plan, "results") + json_int(plan, "series") + json_int(plan, "annotations") +
                json_int(plan, "predictions") + json_int(plan, "tunings") >
            0 ||
        json_length(json_get(plan, "campaigns")) > 0) {
        return true;
    }
    if (doomed->run) {
        return fail(error, ERROR_NOT_FOUND, "there is no such run");
    }
    return doomed->benchmark
               ? fail(error, ERROR_NOT_FOUND, "the project %s has no benchmark %s", doomed->project,
                      doomed->benchmark)
               : fail(error, ERROR_NOT_FOUND, "there is no project %s", doomed->project);
}

static bool check_jobs(Store *store, GError **error)
{
    g_autoptr(Json) jobs = store_list_jobs_in_the_way(store, error);
    const Json *job = json_at(jobs, 0);
    return jobs &&
           (!job || fail(error, ERROR_CONFLICT,
                         "job %" PRId64 " (%s) is working on it; wait for that, or cancel it",
                         json_int(job, "id"), json_text(job, "title")));
}

/* As for an excluded result, the detector then withdraws a regression, or finds where else it
 * starts. */
static bool exclude_all(Store *store, const Json *results, GError **error)
{
    JSON_EACH (result, results) {
        const int64_t id = json_int(result, "id");
        if (!store_exclude_result(store, id, "its run is being removed", error) ||
            !detection_reconsider(store, id, error) || !store_take_turns(store, error)) {
            return false;
        }
    }
    return true;
}

static bool retract_run(Store *store, int64_t run, GError **error)
{
    g_autoptr(Json) results = store_list_results(store, run, false, error);
    return results && store_begin(store, error) &&
           store_end(store, exclude_all(store, results, error), error);
}

static void remove_builds(const char *root, const Json *builds)
{
    JSON_EACH (build, builds) {
        const char *name = json_text(build, "directory");
        g_autofree char *path = g_build_filename(root, "checkpoints", name, NULL);
        if (path_stays_inside(name)) {
            remove_tree(path);
        }
    }
}

static bool remove_planned(const Queue *queue, Store *store, const Doomed *doomed, GError **error)
{
    g_autoptr(Json) builds =
        check_jobs(store, error) ? store_list_doomed_builds(store, error) : NULL;
    if (!builds || (doomed->run && !retract_run(store, doomed->run, error)) ||
        !store_remove_planned(store, doomed, error)) {
        return false;
    }
    remove_builds(queue->data_directory, builds);
    if (queue->files_directory) {
        g_auto(JobUserScope) scope = job_user_enter();
        remove_builds(queue->files_directory, builds);
    }
    return outbox_follow_removal(queue, store, error) && store_drop_loose_sources(store, error);
}

Json *removing_run(const Queue *queue, const Doomed *doomed, bool is_confirmed, GError **error)
{
    g_autoptr(Store) store = store_open(queue->data_directory, error);
    g_autoptr(HistoryLock) lock = store && is_confirmed ? store_lock_history(store, error) : NULL;
    if (!store || (is_confirmed && !lock)) {
        return NULL;
    }
    g_autoptr(Json) plan = store_plan_removal(store, doomed, error);
    if (!plan || !check_exists(plan, doomed, error) ||
        (is_confirmed && !remove_planned(queue, store, doomed, error))) {
        return NULL;
    }
    json_set_flag(plan, "removed", is_confirmed);
    return g_steal_pointer(&plan);
}
