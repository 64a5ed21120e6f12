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
} WorkerSpec;

Worker *worker_start(const WorkerSpec *spec, GError **error);
void worker_free(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_free)

/*
 * Always answers {"status", "reason", ...}. A worker that dies, or is silent for `seconds`, or is
 * cancelled, is killed with its group, and the status is "crashed", "timeout" or "cancelled".
 * `request` may be NULL.
 */
Json *worker_call(Worker *worker, const char *action, Json *request, double seconds);

bool worker_is_alive(const Worker *worker);

/* What it has printed since the last call. */
char *worker_take_log(Worker *worker);

bool reply_is(const Json *reply, const char *status);
Json *reply_new(const char *status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts some words before the reply's reason. */
void reply_prefix(Json *reply, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
