#ifndef WARPTREND_JOBS_EXEC_JOB_H
#define WARPTREND_JOBS_EXEC_JOB_H

#include "measure/side.h"

/* Builds, tests and runs a command, and stores its results. */
extern const JobKind exec_job_kind;

#endif
