#include "host/gpu_wait.h"

#include "host/devices.h"

/* Load may be an echo this long: NVML averages over up to 1 s, and reports up to 1 s late. */
static const double echo_seconds = 2.5;

/* A driver that is not kept loaded starts the card first. */
static const double answer_seconds = 120;

static double seconds_since(int64_t time)
{
    return (double)(g_get_monotonic_time() - time) / G_USEC_PER_SEC;
}

void gpu_wait_note_own_work(Job *job)
{
    job->left_gpu = g_get_monotonic_time();
}

void gpu_wait_suspect_others(Job *job)
{
    job->left_gpu = 0;
}

static Json *repeat(Job *job, Worker *worker, const char *action, Json *request, double max_wait,
                    bool *had_to_wait)
{
    const int64_t start = g_get_monotonic_time();
    bool has_said = false;
    for (;;) {
        const double waited = seconds_since(start);
        const bool may_be_echo = waited < echo_seconds;
        json_set_flag(request, "follows_own_work",
                      job->left_gpu && seconds_since(job->left_gpu) < echo_seconds);
        g_autoptr(Json) reply = worker_call(worker, action, request, answer_seconds);
        if (!reply_is(reply, "busy")) {
            return g_steal_pointer(&reply);
        }
        if (had_to_wait) {
            *had_to_wait = true;
        }
        if (!may_be_echo && waited >= max_wait) {
            reply_prefix(reply, "the GPU stayed busy for %g s: ", max_wait);
            return g_steal_pointer(&reply);
        }
        if (!may_be_echo && !has_said) {
            job_say(job, "waiting up to %g s for the GPU: %s", max_wait,
                    json_text(reply, "reason"));
            has_said = true;
        }
        if (!job_sleep(job, may_be_echo ? 0.1 : 0.5, NULL)) {
            return reply_new("cancelled", "cancelled");
        }
    }
}

Json *gpu_wait(Job *job, const Json *gpu, Worker *worker, const char *action, Json *request,
               bool *had_to_wait)
{
    json_set_text(request, "uuid", device_uuid(gpu));
    json_copy(request, job->request, "allow_busy");
    return repeat(job, worker, action, request, json_number_or(job->request, "wait", 600),
                  had_to_wait);
}

Json *gpu_wait_out_echo(Job *job, const Json *gpu, Worker *worker)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "uuid", device_uuid(gpu));
    gpu_wait_suspect_others(job);
    return repeat(job, worker, "survey", request, 0, NULL);
}

Json *gpu_survey(const char *uuid)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Worker) worker = worker_start(&(WorkerSpec){.inputs_fd = -1}, &error);
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "uuid", uuid);
    return worker ? worker_call(worker, "survey", request, answer_seconds)
                  : reply_new("crashed", "%s", error->message);
}
