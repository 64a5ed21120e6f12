/* Removes old builds, timelines and logs. Results and sources are never touched. */
#ifndef WARPTREND_SERVICE_RETENTION_H
#define WARPTREND_SERVICE_RETENTION_H

#include "queue/queue.h"

typedef struct {
    double days;
    double bytes;
} Retention;

bool retention_apply(const Queue *queue, Store *store, Retention retention, GError **error);

#endif
