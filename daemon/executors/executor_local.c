#include "executors/executor.h"

#include "base/files.h"
#include "host/confinement.h"
#include "host/devices.h"
#include "host/job_user.h"
#include "host/reach.h"
#include "store/relay.h"

bool execute_here(const Queue *queue, const Json *claimed, Job *job, GError **error)
{
    g_auto(JobUserScope) scope = job_user_enter();
    const JobKind *kind = queue_find_kind(queue, json_text(claimed, "kind"));
    if (!kind) {
        return fail(error, ERROR_FAILED, "this version has no such kind of job");
    }
    /* Only we put things into the cache, under names that say what they were made from. */
    g_autofree char *cache = g_build_filename(queue_files(queue), "cache", NULL);
    g_auto(ReachScope) reading_cache = reach_grant(cache, ACCESS_READ);
    /* These capabilities reach into any process, so only root's own command hands them on. */
    g_auto(ReachScope) profiling = reach_grant_profiling(queue->runner != DAEMON_RUNNER &&
                                                         json_flag(job->request, "counters"));
    g_autofree char *directory = queue_work_directory(queue, job->id);
    job->workspace.work_directory = directory;
    remove_tree(directory);
    job->workspace.device = devices_find(json_text(claimed, "device"), error);
    const bool has_run =
        job->workspace.device && make_directory(directory, error) && kind->run(job, error);
    remove_tree(directory);
    job->workspace.work_directory = NULL;
    return has_run;
}

/* The daemon took the job on the strength of its own kernel. */
static bool confine_like_daemon(const Json *claimed, GError **error)
{
    JSON_EACH (path, json_get(claimed, "hidden")) {
        reach_hide(json_object_get_string(path));
    }
    const char *reason = NULL;
    return !json_flag(claimed, "must_confine") || confinement_is_available(&reason) ||
           fail(error, ERROR_UNAVAILABLE, "on %s %s", g_get_host_name(), reason);
}

bool execute_in_allocation(const char *directory, const JobKind *const *kinds, GError **error)
{
    g_autofree char *path = g_build_filename(directory, "job.json", NULL);
    g_autoptr(Json) claimed = json_object_from_file(path);
    if (!json_text_is(claimed, "version", WARPTREND_VERSION)) {
        return fail(error, ERROR_INPUT, "%s is missing, or from another version of warptrend",
                    path);
    }
    g_autoptr(Store) store = store_open_relayed(directory, error);
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    if (!store) {
        return false;
    }
    const Queue queue = {
        .kinds = kinds, .runner = DAEMON_RUNNER, .files_directory = json_text(claimed, "files")};
    Job job = {
        .id = json_int(claimed, "id"),
        .store = store,
        .request = json_get(claimed, "request"),
    };
    job_open_workspace(&job, queue.files_directory, cancellable);
    devices_set_place(DEVICES_IN_ALLOCATION);
    job_say(&job, "running on %s", g_get_host_name());
    g_autoptr(GError) failure = NULL;
    if (confine_like_daemon(claimed, &failure)) {
        execute_here(&queue, claimed, &job, &failure);
    }
    g_autoptr(Json) result = job.result;
    json_object_put(job.workspace.device);
    return relay_end(store, failure, result, error);
}
