/* What a job's request says about how to measure. */
#ifndef WARPTREND_JOBS_MEASURING_H
#define WARPTREND_JOBS_MEASURING_H

#include "model/measure_request.h"
#include "queue/job.h"

extern const Field measuring_fields[];

/* Those, and "threshold"; "max_time" is then for the whole comparison. */
extern const Field comparing_fields[];

/* Makes the job measure as that watch does. */
void job_follow_watch(Job *job, const Json *watch);

/* With no sides yet. It borrows from the job's request. */
MeasureRequest measure_request_for(const Job *job, Goal goal);

#endif
