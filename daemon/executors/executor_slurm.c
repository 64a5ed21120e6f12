#include "executors/executor.h"

#include "base/files.h"
#include "host/child.h"
#include "host/confinement.h"
#include "host/reach.h"
#include "store/relay.h"
#include "store/site.h"

enum { MAX_TRIES = 3 };
static const double shortest_pause = 0.0005;
static const double longest_pause = 0.2;
static const int64_t first_look = 500 * G_TIME_SPAN_MILLISECOND;
static const int64_t rarest_look = 10 * G_TIME_SPAN_SECOND;

/* One try at a job. Slurm knows it by a name that no other has, so it can be found again. */
typedef struct {
    const Queue *queue;
    Job *job;
    char *name;
    char *directory;
    char *state; /* as squeue last gave it: "" if it knows none */
    char *reason;
} Allocation;

static void allocation_clear(Allocation *allocation)
{
    g_free(allocation->name);
    g_free(allocation->directory);
    g_free(allocation->state);
    g_free(allocation->reason);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Allocation, allocation_clear)

static char *job_directory(const Queue *queue, int64_t job)
{
    return g_strdup_printf("%s/slurm/%" PRId64, queue_files(queue), job);
}

static bool name_allocation(Allocation *allocation, Store *store, int64_t job, int try,
                            GError **error)
{
    g_autofree char *site = store_get_fact(store, "id", error);
    g_autofree char *parent = job_directory(allocation->queue, job);
    allocation->name = g_strdup_printf("warptrend-%" PRId64 "-%d-%s", job, try, site ? site : "");
    allocation->directory = g_strdup_printf("%s/%d", parent, try);
    return site != NULL;
}

static bool has_file(const Allocation *allocation, const char *name)
{
    return path_exists(allocation->directory, name, NULL);
}

static bool write_file(const Allocation *allocation, const char *name, const char *text,
                       GError **error)
{
    g_autofree char *path = g_build_filename(allocation->directory, name, NULL);
    return g_file_set_contents(path, text, -1, error);
}

static GString *ask_slurm(const char *const *argv, const char *directory, GCancellable *cancellable,
                          GError **error)
{
    const ChildSpec spec = {.argv = argv, .directory = directory, .is_trusted = true};
    return child_output(spec, cancellable, error);
}

static bool look(Allocation *allocation, GError **error)
{
    const char *const argv[] = {"squeue",         "--me",   "--noheader",     "--states=all",
                                "--format=%T|%r", "--name", allocation->name, NULL};
    g_autoptr(GString) output =
        ask_slurm(argv, NULL, allocation->job->workspace.cancellable, error);
    if (!output) {
        return false;
    }
    g_auto(GStrv) parts = g_strsplit_set(output->str, "|\n", 3);
    g_free(allocation->state);
    g_free(allocation->reason);
    allocation->state = g_strdup(parts[0] ? parts[0] : "");
    allocation->reason = g_strdup(parts[0] && parts[1] ? parts[1] : "");
    return true;
}

static bool is_one_of(const Allocation *allocation, const char *const *states)
{
    return allocation->state && g_strv_contains(states, allocation->state);
}

/* Slurm forgets a job some minutes after its end. */
static const char *last_state(const Allocation *allocation)
{
    return allocation->state && *allocation->state ? allocation->state : "lost";
}

#define STATES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NOT_ITS_FAULT "PREEMPTED", "NODE_FAIL", "BOOT_FAIL", ""

static bool submit(const Allocation *allocation, Json *claimed, GError **error)
{
    static const char *const settings[] = {"partition", "constraint", "time", "account", "gres"};
    g_autofree char *program = installed_path("warptrend");
    g_autofree char *quoted = g_shell_quote(program);
    g_autofree char *script = g_strdup_printf("#!/bin/sh\nexec %s allocation \"$PWD\"\n", quoted);
    json_set_text(claimed, "version", WARPTREND_VERSION);
    json_set_text(claimed, "files", queue_files(allocation->queue));
    json_set(claimed, "hidden", reach_list_hidden());
    json_set_flag(claimed, "must_confine", confinement_is_available(NULL));
    if (!make_directory(allocation->directory, error) ||
        !write_file(allocation, "job.sh", script, error) ||
        !write_file(allocation, "job.json", json_print(claimed), error) ||
        !write_file(allocation, "replies", "", error) ||
        !write_file(allocation, "requests", "", error)) {
        return false;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "sbatch", "--parsable", "--no-requeue", "--nodes=1",
                            "--output=output", "--job-name", allocation->name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        const char *value = json_text(allocation->queue->slurm, settings[i]);
        g_autofree char *option = g_strdup_printf("--%s=%s", settings[i], value ? value : "");
        if (value &&
            (strcmp(settings[i], "gres") != 0 || !json_text_is(claimed, "device", "cpu"))) {
            g_strv_builder_add(words, option);
        }
    }
    JSON_EACH (option, json_get(allocation->queue->slurm, "options")) {
        g_strv_builder_add(words, json_object_get_string(option));
    }
    g_strv_builder_add(words, "job.sh");
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autoptr(GString) id =
        ask_slurm((const char *const *)argv, allocation->directory, NULL, error);
    if (id) {
        job_say(allocation->job, "submitted as Slurm job %s", g_strchomp(id->str));
    }
    return id && write_file(allocation, "submitted", id->str, error);
}

/* A daemon that died just after sbatch left no mark, but Slurm knows the name. */
static bool ensure_submitted(Allocation *allocation, Json *claimed, GError **error)
{
    g_autofree char *requests = g_build_filename(allocation->directory, "requests", NULL);
    g_autoptr(GBytes) asked = read_file(requests, NULL);
    if (has_file(allocation, "submitted") || (asked && g_bytes_get_size(asked) > 0)) {
        return true;
    }
    if (!look(allocation, error)) {
        return false;
    }
    const bool is_known = *allocation->state;
    g_clear_pointer(&allocation->state, g_free);
    return is_known || submit(allocation, claimed, error);
}

/* A controller that does not answer is waited for. */
static void refresh(Allocation *allocation)
{
    g_autofree char *before = g_strdup(allocation->reason);
    g_autoptr(GError) problem = NULL;
    if (!look(allocation, &problem)) {
        workspace_progress(&allocation->job->workspace, "waiting for Slurm: %s", problem->message);
    } else if (is_one_of(allocation, STATES("PENDING")) &&
               g_strcmp0(before, allocation->reason) != 0) {
        workspace_progress(&allocation->job->workspace, "pending in Slurm: %s", allocation->reason);
    }
}

/* Until the job's last word, or until its allocation has ended and all it said is served. */
static bool follow(Allocation *allocation, Relay *relay, GError **error)
{
    double pause = shortest_pause;
    int64_t between_looks = first_look;
    int64_t next_look = 0;
    while (!relay_outcome(relay)) {
        bool has_served;
        if (!relay_serve(relay, &has_served, error)) {
            return false;
        }
        const bool is_writing = relay_is_in_transaction(relay);
        if (!is_writing && !workspace_may_continue(&allocation->job->workspace, error)) {
            return false;
        }
        pause = has_served || is_writing ? shortest_pause : fmin(pause * 1.25, longest_pause);
        if (has_served) {
            continue;
        }
        if (is_one_of(allocation, STATES("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "DEADLINE",
                                         "OUT_OF_MEMORY", NOT_ITS_FAULT))) {
            break;
        }
        if (!is_writing && g_get_monotonic_time() >= next_look) {
            refresh(allocation);
            next_look = g_get_monotonic_time() + between_looks;
            between_looks = MIN(between_looks + between_looks / 8, rarest_look);
        } else {
            g_usleep((gulong)(pause * G_USEC_PER_SEC));
        }
    }
    return true;
}

static bool explain_end(const Allocation *allocation, GError **error)
{
    g_autofree char *path = g_build_filename(allocation->directory, "output", NULL);
    g_autofree char *output = NULL;
    if (g_file_get_contents(path, &output, NULL, NULL)) {
        workspace_log_output(&allocation->job->workspace, g_strchomp(output));
    }
    if (is_one_of(allocation, STATES("CANCELLED"))) {
        return fail(error, ERROR_FAILED, "it was cancelled in Slurm");
    }
    return is_one_of(allocation, STATES("TIMEOUT", "DEADLINE"))
               ? fail(error, ERROR_FAILED, "it reached Slurm's time limit; slurm.time sets it")
               : fail(error, ERROR_FAILED, "its allocation ended as %s; the log has its output",
                      last_state(allocation));
}

bool execute_on_slurm(const Queue *queue, Json *claimed, Job *job, GError **error)
{
    for (int try = 1;; try++) {
        g_auto(Allocation) allocation = {.queue = queue, .job = job};
        if (!name_allocation(&allocation, job->store, job->id, try, error)) {
            return false;
        }
        if (has_file(&allocation, "abandoned")) {
            continue;
        }
        g_autoptr(Relay) relay = relay_new(job->store, allocation.directory, job->id);
        if (!ensure_submitted(&allocation, claimed, error) || !follow(&allocation, relay, error)) {
            return false;
        }
        g_autoptr(Json) outcome = json_object_get(relay_outcome(relay));
        g_clear_pointer(&relay, relay_free);
        if (outcome) {
            job->result = json_object_get(json_get(outcome, "result"));
            return !json_text(outcome, "error") ||
                   fail(error, error_from_status(json_int(outcome, "status")), "%s",
                        json_text(outcome, "error"));
        }
        if (try >= MAX_TRIES || !is_one_of(&allocation, STATES(NOT_ITS_FAULT))) {
            return explain_end(&allocation, error);
        }
        job_say(job, "its allocation ended as %s; starting again", last_state(&allocation));
        if (!write_file(&allocation, "abandoned", "", error)) {
            return false;
        }
    }
}

void slurm_forget(const Queue *queue, Store *store, int64_t job)
{
    for (int try = 1; try <= MAX_TRIES; try++) {
        g_auto(Allocation) allocation = {.queue = queue};
        g_autoptr(GError) error = NULL;
        if (name_allocation(&allocation, store, job, try, &error) &&
            has_file(&allocation, "job.json")) {
            const char *const argv[] = {"scancel", "--me", "--name", allocation.name, NULL};
            g_autoptr(GString) output = ask_slurm(argv, NULL, NULL, &error);
        }
        if (error) {
            say("job %" PRId64 " may still be in Slurm: %s", job, error->message);
        }
    }
    g_autofree char *directory = job_directory(queue, job);
    g_autofree char *work = queue_work_directory(queue, job);
    remove_tree(directory);
    remove_tree(work);
}
