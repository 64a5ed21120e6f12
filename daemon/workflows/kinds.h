#ifndef WARPTREND_WORKFLOWS_KINDS_H
#define WARPTREND_WORKFLOWS_KINDS_H

#include "jobs/job.h"

/* Every kind of job, up to NULL. */
extern const JobKind *const job_kinds[];

#endif
