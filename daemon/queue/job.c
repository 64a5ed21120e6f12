#include "queue/job.h"

#include "store/jobs.h"

enum { MAX_OUTPUT_LOGGED = 1 << 20 };

const Field job_fields[] = {
    {.name = "kind", .type = FIELD_NAME},
    {.name = "device", .type = FIELD_ANY},
    {.name = "may_take_gpu", .type = FIELD_FLAG},
    {0},
};

void job_leave_device_open(Json *request)
{
    if (!json_get(request, "device")) {
        json_set_text(request, "device", "cpu");
        json_set_flag(request, "may_take_gpu", true);
    }
}

SubJob job_branch(const Job *job, Json *device)
{
    SubJob branch = *job;
    branch.request = json_object_new_object();
    json_merge(branch.request, job->request);
    branch.device = json_object_get(device);
    branch.commands_on_cpu = 0;
    return branch;
}

void sub_job_clear(SubJob *job)
{
    json_object_put(job->request);
    json_object_put(job->device);
}

G_GNUC_PRINTF(3, 0)
static void log_line(Job *job, bool is_progress, const char *format, va_list arguments)
{
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    g_autoptr(GError) error = NULL;
    if (!store_log(job->store, job->id, is_progress, valid, &error)) {
        say("job %" PRId64 " cannot write its log: %s", job->id, error->message);
    }
}

void job_say(Job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line(job, false, format, arguments);
    va_end(arguments);
}

void job_progress(Job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line(job, true, format, arguments);
    va_end(arguments);
}

void job_log_output(Job *job, const char *output)
{
    if (!*output || job->output_logged >= MAX_OUTPUT_LOGGED) {
        return;
    }
    job->output_logged += strlen(output);
    job_say(job, "%s%s", output,
            job->output_logged >= MAX_OUTPUT_LOGGED ? "\n[further output is left out]" : "");
}

bool job_is_on_gpu(const Job *job)
{
    return json_text_is(job->device, "kind", "gpu");
}

bool job_may_continue(Job *job, GError **error)
{
    return !g_cancellable_set_error_if_cancelled(job->cancellable, error);
}

bool job_sleep(Job *job, double seconds, GError **error)
{
    GPollFD cancelled;
    if (g_cancellable_make_pollfd(job->cancellable, &cancelled)) {
        g_poll(&cancelled, 1, (int)(seconds * 1000));
        g_cancellable_release_fd(job->cancellable);
    }
    return job_may_continue(job, error);
}
