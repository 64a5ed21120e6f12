/* The daemon's thread that examines results as they arrive. */
#ifndef WARPTREND_SERVICE_DETECTOR_H
#define WARPTREND_SERVICE_DETECTOR_H

#include "queue/queue.h"

typedef struct Detector Detector;

Detector *detector_start(const Queue *queue, GError **error);
void detector_stop(Detector *detector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Detector, detector_stop)

#endif
