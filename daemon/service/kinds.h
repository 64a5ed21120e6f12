#ifndef WARPTREND_SERVICE_KINDS_H
#define WARPTREND_SERVICE_KINDS_H

#include "queue/job.h"

/* Every kind of job, up to NULL. */
extern const JobKind *const job_kinds[];

#endif
