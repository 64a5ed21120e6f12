/* The daemon's end of a conversation with warptrend-worker; kernels/harness has the other. */
#ifndef WARPTREND_HOST_WORKER_H
#define WARPTREND_HOST_WORKER_H

#include "base/base.h"

typedef struct Worker Worker;

typedef struct {
    const char *visible_gpus; /* for CUDA_VISIBLE_DEVICES; NULL leaves ours */
    int inputs_fd;            /* the exchange; both -1 for a worker that loads no benchmark */
    int outputs_fd;
    GCancellable *cancellable;
    const char *const *wrapper; /* a tool to run it under, or NULL */
    const char *const *command; /* in place of warptrend-worker, or NULL */
    const Json *variables;      /* to add to its environment, or NULL */
} WorkerSpec;

Worker *worker_start(const WorkerSpec *spec, GError **error);

/*
 * Has a worker that serves forks make one, with the spec's exchange. `request` goes with the word
 * "fork". The two share a log, and the server lasts as long as any of its forks.
 */
Worker *worker_fork(Worker *server, Json *request, const WorkerSpec *spec, GError **error);

void worker_free(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_free)

/*
 * Always answers {"status", "reason", ...}. A worker that dies, or is silent for `seconds`, or is
 * cancelled, is killed with its children, and the status is "crashed", "timeout" or "cancelled".
 * `request` may be NULL.
 */
Json *worker_call(Worker *worker, const char *action, Json *request, double seconds);

/* Stops a fork and its process group, or lets them go on. */
void worker_set_paused(Worker *worker, bool is_paused);

bool worker_is_alive(const Worker *worker);

/* What it has printed since the last call. */
char *worker_take_log(Worker *worker);

/* Those of a result, and those that say why there can be none. */
typedef enum {
    REPLY_CRASHED,
    REPLY_OK,
    REPLY_WRONG,
    REPLY_TIMEOUT,
    REPLY_BUILD_FAILED,
    REPLY_DISTURBED,
    REPLY_SKIPPED,
    REPLY_BUSY,
    REPLY_INVALID,
    REPLY_NO_DEVICE,
    REPLY_CANCELLED,
} ReplyStatus;

bool reply_is(const Json *reply, ReplyStatus status);
void reply_set_status(Json *reply, ReplyStatus status);
Json *reply_new(ReplyStatus status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts some words before the reply's reason. */
void reply_prefix(Json *reply, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
