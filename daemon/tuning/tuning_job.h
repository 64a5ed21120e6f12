/* The job that searches a variant's axes, in spells between which it saves what it knows. */
#ifndef WARPTREND_TUNING_TUNING_JOB_H
#define WARPTREND_TUNING_TUNING_JOB_H

#include "queue/job.h"

extern const JobKind tuning_job_kind;

#endif
