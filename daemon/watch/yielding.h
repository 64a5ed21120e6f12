/* How a job that nobody is waiting for keeps out of the way. */
#ifndef WARPTREND_WATCH_YIELDING_H
#define WARPTREND_WATCH_YIELDING_H

#include "queue/job.h"

/* Waits while its runner has a more urgent job for its device. Jobs of other processes get their
 * turn by the device's lock. */
bool yield_to_other_jobs(Job *job, GError **error);

#endif
