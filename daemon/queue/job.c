#include "queue/job.h"

#include "queue/health.h"
#include "store/jobs.h"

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

void job_summary_clear(JobSummary *summary)
{
    g_free(summary->text);
    g_free(summary->campaign);
}

void job_summary_set_verdict(JobSummary *summary, const char *word, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    summary->word = word;
    summary->text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static void log_line(void *owner, bool is_progress, const char *line)
{
    const Job *job = owner;
    g_autoptr(GError) error = NULL;
    if (!store_log(job->store, job->id, is_progress, line, &error)) {
        say("job %" PRId64 " cannot write its log: %s", job->id, error->message);
    }
}

static bool check_gpu(void *owner, const char *uuid, GError **error)
{
    Job *job = owner;
    if (!health_review(job->store, uuid, error)) {
        return false;
    }
    if (!job->other_gpus) {
        job->other_gpus = json_object_new_array();
    }
    json_append_text_once(job->other_gpus, uuid);
    return true;
}

static bool note_move(void *owner, const char *device, GError **error)
{
    const Job *job = owner;
    return store_move_job(job->store, job->id, device, error);
}

void job_open_workspace(Job *job, const char *files_directory, GCancellable *cancellable)
{
    static const WorkspaceOwner calls = {log_line, check_gpu, note_move};
    job->workspace = (Workspace){
        .files_directory = files_directory,
        .cancellable = cancellable,
        .calls = &calls,
        .owner = job,
    };
}

typedef struct {
    Job *job;
    Finisher finish;
    void *context;
    GError *failure; /* of a job that has a result all the same */
} Ending;

static bool store_ending(Store *store, void *context, GError **error)
{
    Ending *ending = context;
    Job *job = ending->job;
    g_clear_pointer(&job->result, json_object_put);
    g_clear_error(&ending->failure);
    ending->finish(job, ending->context, &ending->failure);
    return job->result ? store_note_outcome(store, job->id, ending->failure, job->result, error)
                       : propagate_if_set(error, &ending->failure);
}

bool job_finish_with(Job *job, Finisher finish, void *context, GError **error)
{
    Ending ending = {.job = job, .finish = finish, .context = context};
    const bool is_stored = store_insist(job->store, store_ending, &ending, error);
    g_autoptr(GError) failure = ending.failure;
    if (!is_stored) {
        g_clear_pointer(&job->result, json_object_put);
    }
    return is_stored && propagate_if_set(error, &failure);
}
