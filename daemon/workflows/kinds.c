#include "workflows/kinds.h"

#include "jobs/run_job.h"

const JobKind *const job_kinds[] = {&run_job_kind, NULL};
