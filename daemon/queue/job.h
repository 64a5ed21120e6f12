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
    Json *result; /* for the job to set; kept even if it fails */
    Workspace workspace;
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

/* Its executor then sets the device and the work directory. */
void job_open_workspace(Job *job, const char *files_directory, GCancellable *cancellable);

#define job_say(job, ...) workspace_say(&(job)->workspace, __VA_ARGS__)

#endif
