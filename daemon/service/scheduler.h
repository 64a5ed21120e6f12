/*
 * Queues schedules, watches and the digest when they are due, and has pull requests polled. It has
 * a thread of its own, since finding a device can take a child process. Call it from the main
 * loop's.
 */
#ifndef WARPTREND_SERVICE_SCHEDULER_H
#define WARPTREND_SERVICE_SCHEDULER_H

#include "queue/queue.h"

typedef struct Scheduler Scheduler;

Scheduler *scheduler_start(const Queue *queue, GError **error);
void scheduler_stop(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_stop)

/* Replaces its schedules and watches with those of `config`, which is config_load's. */
bool scheduler_configure(Scheduler *scheduler, const Json *config, GError **error);

/* Queues each bundled benchmark on every device, once. */
bool scheduler_measure_suite(const Queue *queue, GError **error);

#endif
