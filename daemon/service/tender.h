/* Looks after the executors: asks hosts what they have, and releases what ended jobs still hold. */
#ifndef WARPTREND_SERVICE_TENDER_H
#define WARPTREND_SERVICE_TENDER_H

#include "queue/queue.h"

typedef struct Tender Tender;

/* After the runner, which settles the jobs of a daemon that died. */
Tender *tender_start(const Queue *queue);
void tender_stop(Tender *tender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tender, tender_stop)

#endif
