/* Runs a watch's gatekeeper on a thread of its own, so that a slow forge holds up nothing else. */
#ifndef WARPTREND_SERVICE_PULL_POLLER_H
#define WARPTREND_SERVICE_PULL_POLLER_H

#include "queue/queue.h"

typedef struct PullPoller PullPoller;

/* `settings` is one of config_load's "pull_requests", and is copied. It polls at once. */
PullPoller *pull_poller_start(const Queue *queue, Json *settings, GError **error);
void pull_poller_stop(PullPoller *poller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PullPoller, pull_poller_stop)

/* A job may have ended. */
void pull_poller_wake(PullPoller *poller);

#endif
