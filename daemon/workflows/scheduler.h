/* Queues the configuration's schedules when they are due. It lives on GLib's main context. */
#ifndef WARPTREND_WORKFLOWS_SCHEDULER_H
#define WARPTREND_WORKFLOWS_SCHEDULER_H

#include "jobs/queue.h"

typedef struct Scheduler Scheduler;

/* `schedules` are config_load's, and may be NULL. */
Scheduler *scheduler_start(const Queue *queue, Json *schedules, GError **error);
void scheduler_stop(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_stop)

/* Queues each bundled benchmark on every device, once. */
bool scheduler_measure_suite(Scheduler *scheduler, GError **error);

#endif
