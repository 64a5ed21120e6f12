/*
 * Runs the jobs that the queue holds for this process: one at a time for each device, each on a
 * thread. It lives on GLib's main context, and sleeps until the queue's wake file is written.
 */
#ifndef WARPTREND_SERVICE_RUNNER_H
#define WARPTREND_SERVICE_RUNNER_H

#include "queue/queue.h"

typedef struct Runner Runner;

/* A number for a command that runs its own jobs. */
int64_t runner_new_id(void);

/* Fails for DAEMON_RUNNER if the data directory has a daemon already. */
Runner *runner_start(const Queue *queue, GError **error);

/* Kills what is running. The daemon's jobs go back into the queue; a command's are cancelled. */
void runner_stop(Runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_stop)

#endif
