#include "agent/step.h"

#include "agent/unloading.h"
#include "base/files.h"
#include "host/confinement.h"
#include "host/devices.h"
#include "host/reach.h"
#include "measure/measure.h"
#include "wire/report.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct Step {
    char *key;
    GCancellable *cancellable;
    GThread *thread;
    GAsyncQueue *lines; /* of its log, as messages */
    int news;           /* an event, for a line and for its end */
    int has_ended;

    /* The thread's, until it has ended. */
    Json *order;
    int64_t *left_gpu;
    Cargo *cargo;
    Json *answer;
    GError *failure;
};

static void log_line(void *owner, bool is_progress, const char *line)
{
    const Step *step = owner;
    Json *message = conduit_message("log");
    json_set_flag(message, "is_progress", is_progress);
    json_set_text(message, "text", line);
    g_async_queue_push(step->lines, message);
    eventfd_write(step->news, 1);
}

/* Which GPUs are set aside, and where a job is, are matters for the store. */
static bool agree(G_GNUC_UNUSED void *owner, G_GNUC_UNUSED const char *device,
                  G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool confine(const Json *order, const char *files, GError **error)
{
    reach_hide(files);
    JSON_EACH (path, json_get(order, "hidden")) {
        reach_hide(json_object_get_string(path));
    }
    const char *reason = NULL;
    return !json_flag(order, "must_confine") || confinement_is_available(&reason) ||
           fail(error, ERROR_UNAVAILABLE, "%s", reason);
}

/* The thread's reach, with what the job may read. */
static Grant *grant_reading(const Json *order, const char *files)
{
    g_autofree char *cache = g_build_filename(files, "cache", NULL);
    g_auto(ReachScope) reading_cache = reach_grant(cache, ACCESS_READ);
    Grant *grant = reach_save();
    JSON_EACH (path, json_get(order, "readable")) {
        g_auto(ReachScope) so_far = reach_restore(grant);
        g_auto(ReachScope) reading = reach_grant(json_object_get_string(path), ACCESS_READ);
        grant_release(grant);
        grant = reach_save();
    }
    return grant;
}

static Json *measure_order(Step *step, Workspace *workspace, GError **error)
{
    Grant *grant = grant_reading(step->order, workspace->files_directory);
    g_auto(ReachScope) reading = reach_restore(grant);
    grant_release(grant);
    g_auto(ReachScope) profiling = reach_grant_profiling(json_flag(step->order, "may_profile"));
    g_auto(Unloading) unloading = {.workspace = workspace, .order = step->order};
    g_autoptr(MeasureReport) report = unloading_unpack(&unloading, error)
                                          ? measure(workspace, &unloading.received.request, error)
                                          : NULL;
    g_autoptr(Json) answer = conduit_message("answer");
    if (!report || !unloading_offer(&unloading, report, step->cargo, answer, error)) {
        return NULL;
    }
    json_set(answer, "report", report_to_wire(report));
    json_set(answer, "device", json_object_get(workspace->device));
    return g_steal_pointer(&answer);
}

static Json *carry_out(Step *step, GError **error)
{
    static const WorkspaceOwner calls = {log_line, agree, agree};
    const Json *order = step->order;
    g_autofree char *files = unloading_files_directory(order);
    g_autofree char *parent = g_build_filename(files, "work", NULL);
    const char *spare_name = json_text(order, "spare_gpu");
    g_autoptr(Json) spare = spare_name ? devices_find(spare_name, NULL) : NULL;
    g_auto(Workspace) workspace = {
        .files_directory = files,
        .cancellable = step->cancellable,
        .calls = &calls,
        .owner = step,
        .device = devices_find(json_text(order, "device"), error),
        .output_logged = json_object_get_uint64(json_get(order, "output_logged")),
        .omits_output = json_flag(order, "omits_output"),
        .spare_gpu = spare,
        .left_gpu = *step->left_gpu,
    };
    g_autofree char *directory = workspace.device && confine(order, files, error)
                                     ? make_unique_directory(parent, error)
                                     : NULL;
    if (!directory) {
        return NULL;
    }
    workspace.work_directory = directory;
    Json *answer = measure_order(step, &workspace, error);
    *step->left_gpu = workspace.left_gpu;
    remove_tree(directory);
    return answer;
}

static void *work(void *data)
{
    Step *step = data;
    step->answer = carry_out(step, &step->failure);
    g_atomic_int_set(&step->has_ended, true);
    eventfd_write(step->news, 1);
    return NULL;
}

Step *step_start(Json *order, int64_t *left_gpu, GError **error)
{
    const int news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (news < 0) {
        json_object_put(order);
        return fail_null(error, ERROR_FAILED, "cannot make an event: %s", g_strerror(errno));
    }
    Step *step = g_new(Step, 1);
    *step = (Step){
        .key = g_strdup(json_text(order, "key")),
        .cancellable = g_cancellable_new(),
        .lines = g_async_queue_new_full(json_release),
        .news = news,
        .order = order,
        .cargo = cargo_new(),
    };
    step->left_gpu = left_gpu;
    step->thread = g_thread_new("step", work, step);
    return step;
}

void step_free(Step *step)
{
    g_cancellable_cancel(step->cancellable);
    g_thread_join(step->thread);
    g_object_unref(step->cancellable);
    g_async_queue_unref(step->lines);
    close(step->news);
    json_object_put(step->order);
    cargo_free(step->cargo);
    json_object_put(step->answer);
    g_clear_error(&step->failure);
    g_free(step->key);
    g_free(step);
}

bool step_is(const Step *step, const Json *order)
{
    return json_text_is(order, "key", step->key);
}

bool step_has_ended(const Step *step)
{
    return g_atomic_int_get(&step->has_ended);
}

static bool send_log(Step *step, Conduit *conduit, GError **error)
{
    for (;;) {
        eventfd_t count;
        eventfd_read(step->news, &count);
        const bool has_ended = step_has_ended(step);
        for (Json *next; (next = g_async_queue_try_pop(step->lines));) {
            g_autoptr(Json) line = next;
            if (!conduit_send(conduit, line, error)) {
                return false;
            }
        }
        if (has_ended) {
            return true;
        }
        if (!conduit_idle(conduit, step->news, error)) {
            return false;
        }
    }
}

bool step_relate(Step *step, Conduit *conduit, GError **error)
{
    if (!send_log(step, conduit, error)) {
        return false;
    }
    if (!step->answer) {
        return fail(error, error_code(step->failure), "%s", step->failure->message);
    }
    int64_t size = 0;
    g_autoptr(Json) hashes = conduit_send(conduit, step->answer, error)
                                 ? cargo_hear_wishes(step->cargo, conduit, &size, error)
                                 : NULL;
    return hashes && cargo_send(step->cargo, conduit, hashes, error);
}
