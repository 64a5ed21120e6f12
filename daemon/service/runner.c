#include "service/runner.h"

#include "base/files.h"
#include "executors/execution.h"
#include "executors/roster.h"
#include "host/child.h"
#include "host/confinement.h"
#include "host/job_user.h"
#include "host/reach.h"
#include "queue/health.h"
#include "store/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <malloc.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { RETRY_SECONDS = 5 };

struct Runner {
    const Queue *queue;
    Store *store;
    int presence; /* a file in which each living runner locks the byte at its number */
    int watch;
    int departures; /* the watch on that file, which a dying runner closes */
    guint watch_source;
    guint retry_source;
    GPtrArray *tasks;
    int is_stopping;
};

typedef struct {
    Runner *runner;
    Json *claimed;
    Job job;
    GThread *thread;
    int has_finished;
} Task;

int64_t runner_new_id(void)
{
    return ((int64_t)g_random_int_range(1, G_MAXINT32) << 16) + getpid() % 65536;
}

static bool is_daemon(const Runner *runner)
{
    return runner->queue->runner == DAEMON_RUNNER;
}

static bool run_kind(const Queue *queue, const Json *claimed, Job *job, GError **error)
{
    g_auto(JobUserScope) scope = job_user_enter();
    const JobKind *kind = queue_find_kind(queue, json_text(claimed, "kind"));
    if (!kind) {
        return fail(error, ERROR_FAILED, "this version has no such kind of job");
    }
    if (job->is_resumed) {
        job->earlier_runs = store_list_runs_of_job(job->store, job->id, error);
        if (!job->earlier_runs) {
            return false;
        }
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
    const bool has_run = make_directory(directory, error) && kind->run(job, error);
    remove_tree(directory);
    job->workspace.work_directory = NULL;
    return has_run;
}

static bool run_elsewhere(Task *task, const Executor *executor, GError **error)
{
    Job *job = &task->job;
    const Queue *queue = task->runner->queue;
    g_autofree char *site = queue_site(queue, job->store, error);
    if (!site) {
        return false;
    }
    const RemoteSpec spec = {
        .executor = executor,
        .site = site,
        .job = job->id,
        .is_resumed = job->is_resumed,
        .must_confine = is_daemon(task->runner) && confinement_is_available(NULL),
    };
    job->workspace.remote = remote_new(&job->workspace, &spec);
    return run_kind(queue, task->claimed, job, error);
}

static void probe_gpus(const Job *job)
{
    const char *own = json_text(job->workspace.device, "id");
    health_probe(job->store, own, NULL);
    JSON_EACH (item, job->other_gpus) {
        if (strcmp(json_object_get_string(item), own) != 0) {
            health_probe(job->store, json_object_get_string(item), NULL);
        }
    }
}

static bool run_job(Task *task, GError **error)
{
    Job *job = &task->job;
    const char *device = json_text(task->claimed, "device");
    const Executor *executor = roster_executor_of(device);
    if (!executor && !device_id_is_cpu(device) && !health_review(job->store, device, error)) {
        return false;
    }
    job->workspace.device = roster_find(device, error);
    if (!job->workspace.device || executor) {
        return job->workspace.device && run_elsewhere(task, executor, error);
    }
    const bool has_run = run_kind(task->runner->queue, task->claimed, job, error);
    if (workspace_is_on_gpu(&job->workspace) && child_count_kills() > 0 &&
        !g_atomic_int_get(&task->runner->is_stopping)) {
        probe_gpus(job);
    }
    return has_run;
}

/* By the daemon's stop, so that the next daemon takes it up. */
static bool is_interrupted(Task *task, const GError *failure)
{
    return g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_CANCELLED) && is_daemon(task->runner) &&
           g_atomic_int_get(&task->runner->is_stopping);
}

static bool record_end(Task *task, Store *store, const GError *failure, GError **error)
{
    const Job *job = &task->job;
    if (!store_flush_log(store, error)) {
        return false;
    }
    if (!g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
        return store_finish_job(store, job->id, failure ? "failed" : "done", failure, job->result,
                                error);
    }
    return is_interrupted(task, failure)
               ? store_requeue_job(store, job->id, error)
               : store_finish_job(store, job->id, "cancelled", NULL, NULL, error);
}

static void leave_executor(Task *task, const GError *failure)
{
    Remote *remote = task->job.workspace.remote;
    g_autoptr(GError) error = NULL;
    if (remote && !is_interrupted(task, failure) && !remote_release(remote, &error)) {
        say("job %" PRId64 " cannot release its allocation yet: %s", task->job.id, error->message);
    }
    g_clear_pointer(&task->job.workspace.remote, remote_free);
}

static void *run_task(void *data)
{
    Task *task = data;
    Job *job = &task->job;
    g_autoptr(GError) failure = NULL;
    const Queue *queue = task->runner->queue;
    run_job(task, &failure);
    wake_send(queue->data_directory, WAKE_RESULTS);
    if (is_daemon(task->runner)) {
        say("job %" PRId64 " (%s on %s): %s", job->id, json_text(task->claimed, "title"),
            json_text(task->claimed, "device"), failure ? failure->message : "done");
    }
    /* Until this is written the job holds its device's place, so a full disk is waited out. */
    for (;;) {
        g_autoptr(GError) error = NULL;
        if (record_end(task, job->store, failure, &error)) {
            break;
        }
        say("job %" PRId64 " cannot record its end: %s", job->id, error->message);
        if (g_atomic_int_get(&task->runner->is_stopping)) {
            break;
        }
        g_usleep((gulong)RETRY_SECONDS * G_USEC_PER_SEC);
    }
    leave_executor(task, failure);
    g_atomic_int_set(&task->has_finished, true);
    queue_wake(task->runner->queue);
    return NULL;
}

static void task_free(void *data)
{
    Task *task = data;
    g_thread_join(task->thread);
    store_close(task->job.store);
    g_object_unref(task->job.workspace.cancellable);
    json_object_put(task->job.workspace.device);
    json_object_put(task->job.result);
    json_object_put(task->job.earlier_runs);
    json_object_put(task->job.other_gpus);
    json_object_put(task->claimed);
    g_free(task);
    malloc_trim(0);
}

static bool start_jobs(Runner *runner, GError **error)
{
    const Queue *queue = runner->queue;
    g_autoptr(Json) widths = roster_widths();
    for (;;) {
        g_autoptr(Json) claimed = store_claim_job(runner->store, queue->runner, widths, error);
        if (json_length(claimed) == 0) {
            return claimed != NULL;
        }
        const int64_t id = json_int(json_at(claimed, 0), "id");
        Store *store = store_open(queue->data_directory, error);
        if (!store) {
            store_requeue_job(runner->store, id, NULL);
            return false;
        }
        Task *task = g_new0(Task, 1);
        task->runner = runner;
        task->claimed = json_clone(json_at(claimed, 0));
        task->job = (Job){
            .id = id,
            .store = store,
            .request = json_get(task->claimed, "request"),
            .is_resumed = json_flag(task->claimed, "is_resumed"),
        };
        job_open_workspace(&task->job, queue_files(queue), g_cancellable_new());
        store_wait_until_cancelled(store, task->job.workspace.cancellable);
        task->thread = g_thread_new("job", run_task, task);
        g_ptr_array_add(runner->tasks, task);
    }
}

static struct flock presence_lock(int64_t id)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = id, .l_len = 1};
}

static bool has_died(const Runner *runner, int64_t id)
{
    struct flock lock = presence_lock(id);
    return id != DAEMON_RUNNER && id != runner->queue->runner &&
           fcntl(runner->presence, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

/* Passes on cancellations, and closes the jobs of commands that were killed. */
static bool review_jobs(Runner *runner, GError **error)
{
    g_autoptr(Json) jobs = store_list_tended_jobs(runner->store, error);
    JSON_EACH (job, jobs) {
        const int64_t id = json_int(job, "id");
        for (guint i = 0; i < runner->tasks->len; i++) {
            const Task *task = runner->tasks->pdata[i];
            if (task->job.id == id && json_flag(job, "cancel_requested")) {
                g_cancellable_cancel(task->job.workspace.cancellable);
            }
        }
        if (has_died(runner, json_int(job, "runner"))) {
            g_autofree char *directory =
                queue_work_directory(&(Queue){.data_directory = runner->queue->data_directory}, id);
            g_autoptr(GError) failure = NULL;
            remove_tree(directory);
            fail(&failure, ERROR_FAILED, "the command that was to run this job has gone");
            if (!store_finish_job(runner->store, id, "failed", failure, NULL, error)) {
                return false;
            }
        }
    }
    return jobs != NULL;
}

static gboolean on_retry(void *data)
{
    Runner *runner = data;
    runner->retry_source = 0;
    queue_wake(runner->queue);
    return G_SOURCE_REMOVE;
}

static gboolean on_wake(int fd, GIOCondition condition, void *data)
{
    (void)condition;
    Runner *runner = data;
    struct inotify_event event; /* one about a file has no name after it */
    bool looks_again = false;
    while (read(fd, &event, sizeof event) > 0) {
        /* Linux reports the closing just before it drops the file's locks. */
        looks_again |= event.wd == runner->departures;
    }
    for (guint i = runner->tasks->len; i-- > 0;) {
        if (g_atomic_int_get(&((Task *)runner->tasks->pdata[i])->has_finished)) {
            g_ptr_array_remove_index(runner->tasks, i);
        }
    }
    g_autoptr(GError) error = NULL;
    if (!review_jobs(runner, &error) || !start_jobs(runner, &error)) {
        say("cannot work on the queue: %s", error->message);
        looks_again = true;
    }
    if (looks_again) {
        g_clear_handle_id(&runner->retry_source, g_source_remove);
        runner->retry_source = g_timeout_add_seconds(RETRY_SECONDS, on_retry, runner);
    }
    return G_SOURCE_CONTINUE;
}

static char *presence_path(const Runner *runner)
{
    return g_build_filename(runner->queue->data_directory, "runners.lock", NULL);
}

/* What a killed daemon had just forked holds its lock for a moment more. */
static bool take_presence(const Runner *runner)
{
    enum { TRIES = 100, PAUSE_MICROSECONDS = 20000 };
    struct flock lock = presence_lock(runner->queue->runner);
    for (int tries = 1; fcntl(runner->presence, F_OFD_SETLK, &lock) != 0; tries++) {
        if (errno != EAGAIN || tries == TRIES) {
            return false;
        }
        g_usleep(PAUSE_MICROSECONDS);
    }
    return true;
}

static bool announce(Runner *runner, GError **error)
{
    const char *directory = runner->queue->data_directory;
    g_autofree char *path = presence_path(runner);
    runner->presence = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (runner->presence >= 0 && take_presence(runner)) {
        return true;
    }
    return errno == EAGAIN
               ? fail(error, ERROR_FAILED, "a daemon is serving %s already", directory)
               : fail(error, ERROR_FAILED, "cannot lock %s: %s", path, g_strerror(errno));
}

static bool watch_queue(Runner *runner, GError **error)
{
    g_autofree char *path = wake_path(runner->queue->data_directory, WAKE_WORK);
    queue_wake(runner->queue); /* makes the file */
    runner->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    g_autofree char *presence = presence_path(runner);
    if (runner->watch < 0 || inotify_add_watch(runner->watch, path, IN_CLOSE_WRITE) < 0 ||
        (runner->departures = inotify_add_watch(runner->watch, presence, IN_CLOSE_WRITE)) < 0) {
        return fail(error, ERROR_FAILED, "cannot watch %s: %s", path, g_strerror(errno));
    }
    runner->watch_source = g_unix_fd_add(runner->watch, G_IO_IN, on_wake, runner);
    queue_wake(runner->queue);
    return true;
}

/* Those of a daemon that died. Not all of them will run again. */
static bool recover_jobs(Runner *runner, GError **error)
{
    g_autoptr(Json) jobs = store_list_tended_jobs(runner->store, error);
    JSON_EACH (job, jobs) {
        if (json_int(job, "runner") == DAEMON_RUNNER) {
            g_auto(JobUserScope) scope = job_user_enter();
            g_autofree char *directory = queue_work_directory(runner->queue, json_int(job, "id"));
            remove_tree(directory);
        }
    }
    return jobs && store_recover_jobs(runner->store, error);
}

Runner *runner_start(const Queue *queue, GError **error)
{
    g_autoptr(Runner) runner = g_new(Runner, 1);
    *runner = (Runner){
        .queue = queue,
        .store = store_open(queue->data_directory, error),
        .presence = -1,
        .watch = -1,
        .tasks = g_ptr_array_new_with_free_func(task_free),
    };
    return runner->store && announce(runner, error) &&
                   (!is_daemon(runner) || recover_jobs(runner, error)) && watch_queue(runner, error)
               ? g_steal_pointer(&runner)
               : NULL;
}

void runner_stop(Runner *runner)
{
    g_atomic_int_set(&runner->is_stopping, true);
    for (guint i = 0; i < runner->tasks->len; i++) {
        g_cancellable_cancel(((Task *)runner->tasks->pdata[i])->job.workspace.cancellable);
    }
    g_ptr_array_unref(runner->tasks);
    g_clear_handle_id(&runner->watch_source, g_source_remove);
    g_clear_handle_id(&runner->retry_source, g_source_remove);
    g_clear_pointer(&runner->store, store_close);
    if (runner->watch >= 0) {
        close(runner->watch);
    }
    if (runner->presence >= 0) {
        close(runner->presence);
    }
    g_free(runner);
}
