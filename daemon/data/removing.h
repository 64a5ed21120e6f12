/* Removes a run, a benchmark or a project, or only tells what would go. */
#ifndef WARPTREND_DATA_REMOVING_H
#define WARPTREND_DATA_REMOVING_H

#include "queue/queue.h"
#include "store/removal.h"

/* Answers store_plan_removal's object, with "removed". */
Json *removing_run(const Queue *queue, const Doomed *doomed, bool is_confirmed, GError **error);

#endif
