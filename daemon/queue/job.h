/* A job while it runs, on a thread of its own, and the kinds of job that there are. */
#ifndef WARPTREND_QUEUE_JOB_H
#define WARPTREND_QUEUE_JOB_H

#include "base/fields.h"
#include "host/workspace.h"
#include "store/store.h"

typedef struct {
    int64_t id;
    Store *store;
    Json *request;
    Json *result;       /* for the job to set; kept even if it fails */
    bool is_resumed;    /* after a daemon stopped under it */
    Json *earlier_runs; /* that it had stored by then; may be NULL */
    Json *other_gpus;   /* the UUIDs that it set out to take beside its device; may be NULL */
    Workspace workspace;
} Job;

/* A job as the store has it. */
typedef struct {
    int64_t id;
    bool is_done;       /* as opposed to waiting, running, failed or cancelled */
    const Json *result; /* may be NULL */
} StoredJob;

/* What a job has found. Anyone may read it, so it quotes no source and no output. */
typedef struct {
    const char *word; /* NULL while there is no verdict */
    char *text;
    char *campaign;  /* of which it is a step, or NULL */
    int64_t attempt; /* that it is about, or -1 */
} JobSummary;

void job_summary_clear(JobSummary *summary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobSummary, job_summary_clear)

/* `word` must be a constant. */
void job_summary_set_verdict(JobSummary *summary, const char *word, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

typedef struct {
    const char *name;
    const Field *fields;
    /* Checks what the fields cannot, before the job is queued, and names it. It may fill in the
     * request's "device"; the default is the first GPU, else the CPU. */
    char *(*accept)(Store *store, Json *request, GError **error);
    bool (*run)(Job *job, GError **error);
    bool (*summarise)(Store *store, const StoredJob *job, JobSummary *summary, GError **error);
    /* Fits a stored request to be accepted again, or says why that is of no use. May be NULL. */
    bool (*renew)(Store *store, Json *request, GError **error);
    bool is_least_urgent; /* whoever asks for it */
} JobKind;

/* The fields that every kind has. */
extern const Field job_fields[];

/* For the request of a command. If it names no device, the command's own behaviour will. */
void job_leave_device_open(Json *request);

/* Its runner then sets the device and the work directory. */
void job_open_workspace(Job *job, const char *files_directory, GCancellable *cancellable);

/*
 * The last thing that a job does: `finish` stores what was measured and sets its result, with or
 * without an error. That outcome is stored with it, so a daemon that dies now leaves nothing to be
 * done twice. Without a result nothing is stored. It may be called again if the disk is full.
 */
typedef bool (*Finisher)(Job *job, void *context, GError **error);
bool job_finish_with(Job *job, Finisher finish, void *context, GError **error);

#define job_say(job, ...) workspace_say(&(job)->workspace, __VA_ARGS__)

#endif
