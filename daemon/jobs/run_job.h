/* The job that measures one benchmark on one device, and stores the run. */
#ifndef WARPTREND_JOBS_RUN_JOB_H
#define WARPTREND_JOBS_RUN_JOB_H

#include "queue/job.h"

extern const JobKind run_job_kind;

/* The same, except that a build that fails is only a result, and no failure of the job. */
extern const JobKind exec_job_kind;

#endif
