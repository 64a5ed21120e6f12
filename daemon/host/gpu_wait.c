#include "host/gpu_wait.h"

#include "base/times.h"
#include "host/devices.h"

/* Load may be an echo this long: NVML averages over up to 1 s, and reports up to 1 s late. */
static const double echo_seconds = 2.5;

/* A driver that is not kept loaded starts the card first. */
static const double answer_seconds = 120;

void gpu_wait_note_own_work(Workspace *workspace)
{
    workspace->left_gpu = g_get_monotonic_time();
}

void gpu_wait_suspect_others(Workspace *workspace)
{
    workspace->left_gpu = 0;
}

static Json *repeat(Workspace *workspace, Worker *worker, const char *action, Json *request,
                    double max_wait, bool *had_to_wait)
{
    const int64_t start = g_get_monotonic_time();
    bool has_said = false;
    for (;;) {
        const double waited = seconds_since(start);
        const bool may_be_echo = waited < echo_seconds;
        json_set_flag(request, "follows_own_work",
                      workspace->left_gpu && seconds_since(workspace->left_gpu) < echo_seconds);
        g_autoptr(Json) reply = worker_call(worker, action, request, answer_seconds);
        if (!reply_is(reply, REPLY_BUSY)) {
            return g_steal_pointer(&reply);
        }
        if (had_to_wait) {
            *had_to_wait = true;
        }
        if (!may_be_echo && waited >= max_wait) {
            return g_steal_pointer(&reply);
        }
        if (!may_be_echo && !has_said) {
            workspace_say(workspace, "waiting up to %g s for the GPU: %s", max_wait,
                          json_text(reply, "reason"));
            has_said = true;
        }
        if (!workspace_sleep(workspace, may_be_echo ? 0.1 : 0.5, NULL)) {
            return reply_new(REPLY_CANCELLED, "cancelled");
        }
    }
}

Json *gpu_wait(Workspace *workspace, const Json *gpu, Worker *worker, const char *action,
               Json *request, bool *had_to_wait)
{
    json_set_text(request, "uuid", device_uuid(gpu));
    json_set_flag(request, "allow_busy", workspace->settings->allows_busy);
    const double max_wait = workspace->settings->wait;
    Json *reply = repeat(workspace, worker, action, request, max_wait, had_to_wait);
    if (reply_is(reply, REPLY_BUSY)) {
        reply_prefix(reply, "the GPU stayed busy for %g s: ", max_wait);
    }
    return reply;
}

Json *gpu_wait_until_free(Workspace *workspace)
{
    const WorkerSpec spec = {.inputs_fd = -1, .cancellable = workspace->cancellable};
    g_autoptr(GError) error = NULL;
    g_autoptr(Worker) worker = worker_start(&spec, &error);
    g_autoptr(Json) request = json_object_new_object();
    return worker ? gpu_wait(workspace, workspace->device, worker, "survey", request, NULL)
                  : reply_new(REPLY_CRASHED, "%s", error->message);
}

Json *gpu_wait_out_echo(Workspace *workspace, const Json *gpu, Worker *worker)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "uuid", device_uuid(gpu));
    gpu_wait_suspect_others(workspace);
    return repeat(workspace, worker, "survey", request, 0, NULL);
}

Json *gpu_survey(const char *uuid)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Worker) worker = worker_start(&(WorkerSpec){.inputs_fd = -1}, &error);
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "uuid", uuid);
    return worker ? worker_call(worker, "survey", request, answer_seconds)
                  : reply_new(REPLY_CRASHED, "%s", error->message);
}
