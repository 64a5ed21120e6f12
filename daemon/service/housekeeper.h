/* The daemon's chores, on a thread: retention, and probing the GPUs that are set aside. */
#ifndef WARPTREND_SERVICE_HOUSEKEEPER_H
#define WARPTREND_SERVICE_HOUSEKEEPER_H

#include "queue/queue.h"

typedef struct Housekeeper Housekeeper;

/* `retention` is {"days", "gigabytes"}. */
Housekeeper *housekeeper_start(const Queue *queue, const Json *retention, GError **error);
void housekeeper_stop(Housekeeper *housekeeper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Housekeeper, housekeeper_stop)

#endif
