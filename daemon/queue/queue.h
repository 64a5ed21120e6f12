/* Puts jobs into the queue, and tells the processes that run them. */
#ifndef WARPTREND_QUEUE_QUEUE_H
#define WARPTREND_QUEUE_QUEUE_H

#include "queue/job.h"
#include "queue/wake.h"
#include "store/jobs.h"

/* This process's place at the queue. */
typedef struct {
    const char *data_directory;
    const JobKind *const *kinds; /* up to NULL */
    int64_t runner;              /* who is to run the jobs that it adds */
    const char *files_directory; /* NULL for the data directory */
} Queue;

/* Where its jobs keep their files. */
const char *queue_files(const Queue *queue);
char *queue_work_directory(const Queue *queue, int64_t job);

/* A short name that tells its jobs from those of any other queue. */
char *queue_site(const Queue *queue, Store *store, GError **error);

/* NULL if there is none of that name. */
const JobKind *queue_find_kind(const Queue *queue, const char *name);

/* Checks the request and queues it. Answers the job. */
Json *queue_add(const Queue *queue, Store *store, Json *request, Priority priority, GError **error);

/* A job with its "verdict", "campaign", "attempt" and "can_rerun". */
Json *queue_describe(const Queue *queue, Store *store, int64_t id, GError **error);

/* Queues a finished job's request again, and answers the new job. A refusal is a conflict. */
Json *queue_rerun(const Queue *queue, Store *store, int64_t id, GError **error);

Json *queue_cancel(const Queue *queue, Store *store, int64_t id, GError **error);

/* Makes every runner look at the queue. */
void queue_wake(const Queue *queue);

#endif
