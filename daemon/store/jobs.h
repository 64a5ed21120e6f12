/* The job queue, each job's log, and what schedules remember. */
#ifndef WARPTREND_STORE_JOBS_H
#define WARPTREND_STORE_JOBS_H

#include "store/store.h"

enum { DAEMON_RUNNER = 0 };

typedef enum {
    PRIORITY_BACKFILL = -10,
    PRIORITY_SCHEDULED = 0,
    PRIORITY_PULL_REQUEST = 5,
    PRIORITY_INTERACTIVE = 10
} Priority;

typedef struct {
    const char *kind;
    const char *title;
    const char *device;
    int64_t runner;
    Priority priority;
    Json *request;
} NewJob;

bool store_add_job(Store *store, const NewJob *job, int64_t *id, GError **error);
Json *store_get_job(Store *store, int64_t id, GError **error);
Json *store_list_jobs(Store *store, const char *state, Page page, GError **error);

/* With the device that it got. */
Json *store_get_job_request(Store *store, int64_t id, GError **error);

/* {"queued", "running", "waiting": the queued ones by device} */
Json *store_count_jobs(Store *store, GError **error);

/* Starts the runner's most urgent job whose device has room: for one of its jobs, or for as many as
 * `widths` has by its id. Answers a list of none or one:
 * {"id", "kind", "title", "device", "request", "is_resumed"}. */
Json *store_claim_job(Store *store, int64_t runner, Json *widths, GError **error);

/* `failure` and `result` may be NULL. */
bool store_finish_job(Store *store, int64_t id, const char *state, const GError *failure,
                      Json *result, GError **error);

/* How a running job is going to finish, for store_recover_jobs. */
bool store_note_outcome(Store *store, int64_t id, const GError *failure, Json *result,
                        GError **error);

bool store_requeue_job(Store *store, int64_t id, GError **error);

/* A running job gives up its place on one device for a place on another. */
bool store_move_job(Store *store, int64_t id, const char *device, GError **error);

/* A queued job is cancelled at once, and a running one when its runner notices. */
bool store_cancel_job(Store *store, int64_t id, GError **error);

/* [{"id", "runner", "cancel_requested"}] of the jobs that are running, or queued for a command. */
Json *store_list_tended_jobs(Store *store, GError **error);

/* Of that job's runner and device, queued or running; 0 without one. */
bool store_find_more_urgent_job(Store *store, int64_t id, int64_t *other, GError **error);

/* One that never was has ended too. */
bool store_job_has_ended(Store *store, int64_t id, bool *has_ended, GError **error);

/* When the oldest job that is queued or running was created; 0 without one. */
bool store_find_oldest_unfinished(Store *store, int64_t *created, GError **error);

/* Queues again what a dead daemon was running, unless its outcome was noted, or daemons have died
 * under it too often. */
bool store_recover_jobs(Store *store, GError **error);

/*
 * Of the earlier `run` and `exec` jobs that measured the same thing as this one: for each choice of
 * variants, params, method, device and command line, the last run with an ok result. [{"run",
 * "is_same_choice"}]
 */
Json *store_list_earlier_runs(Store *store, int64_t job, GError **error);

/* It hardly waits for another writer: the line is then kept, and written with a later one or by
 * store_flush_log. */
bool store_log(Store *store, int64_t job, bool is_progress, const char *text, GError **error);
bool store_flush_log(Store *store, GError **error);
Json *store_list_log(Store *store, int64_t job, Page page, GError **error);

typedef struct {
    const char *schedule;
    const char *benchmark;
    const char *wanted_device;
} ScheduleKey;

/* A list of none or one: its last job's {"device", "created" in microseconds, "state", "error",
 * "has_result", "has_run"}; the error may be that of a run's first result. A watch's key has no
 * benchmark. */
Json *store_find_scheduled(Store *store, const ScheduleKey *key, GError **error);
bool store_set_scheduled(Store *store, const ScheduleKey *key, const char *device, int64_t job,
                         GError **error);
bool store_count_scheduled(Store *store, const char *device, int64_t *count, GError **error);

#endif
