/* A job while it runs, on a thread of its own, and the kinds of job that there are. */
#ifndef WARPTREND_QUEUE_JOB_H
#define WARPTREND_QUEUE_JOB_H

#include "base/fields.h"
#include "store/store.h"

typedef struct {
    int64_t id;
    const char *files_directory; /* for its builds, checkpoints and timelines */
    char *work_directory;        /* empty at the start, and removed at the end */
    Store *store;
    GCancellable *cancellable;
    Json *request;
    Json *device; /* as devices_find describes it */
    Json *result; /* for the job to set; kept even if it fails */
    size_t output_logged;
    struct Lock *device_lock; /* while it holds its device */
    Json *spare_gpu;          /* borrowed: where a command may move it, if not to the first GPU */
    int commands_on_cpu;      /* its open commands that have not been seen to use a GPU */
    int64_t left_gpu;         /* see gpu_wait_note_own_work */
} Job;

typedef struct {
    const char *name;
    const Field *fields;
    /* Checks what the fields cannot, before the job is queued, and names it. It may fill in the
     * request's "device"; the default is the first GPU, else the CPU. */
    char *(*accept)(Store *store, Json *request, GError **error);
    bool (*run)(Job *job, GError **error);
} JobKind;

/* The fields that every kind has. */
extern const Field job_fields[];

/* For the request of a command. If it names no device, the command's own behaviour will. */
void job_leave_device_open(Json *request);

/* The same job on a device, for a part of its work. A command may move it too. */
typedef Job SubJob;
SubJob job_branch(const Job *job, Json *device);
void sub_job_clear(SubJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SubJob, sub_job_clear)

/* A line for the job's log. A line of progress is outdated by the next one. */
void job_say(Job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
void job_progress(Job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Logs what a child printed, up to a limit for the whole job. */
void job_log_output(Job *job, const char *output);

bool job_is_on_gpu(const Job *job);

/* False, with an error, if the job is cancelled before or during the wait. */
bool job_sleep(Job *job, double seconds, GError **error);
bool job_may_continue(Job *job, GError **error);

#endif
