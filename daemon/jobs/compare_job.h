#ifndef WARPTREND_JOBS_COMPARE_JOB_H
#define WARPTREND_JOBS_COMPARE_JOB_H

#include "queue/job.h"

/* Compares the sides "a" and "b". */
extern const JobKind compare_job_kind;

/* Compares the side "a" with itself, to find the smallest change that this machine can see. */
extern const JobKind noise_job_kind;

#endif
