#include "service/kinds.h"

#include "campaign/campaign_jobs.h"
#include "gate/gate_job.h"
#include "jobs/compare_job.h"
#include "jobs/run_job.h"
#include "tuning/tuning_job.h"
#include "watch/watch.h"

const JobKind *const job_kinds[] = {
    &run_job_kind,        &exec_job_kind,     &compare_job_kind,     &noise_job_kind,
    &campaign_start_kind, &campaign_try_kind, &campaign_report_kind, &tuning_job_kind,
    &watch_job_kind,      &backfill_job_kind, &gate_job_kind,        NULL,
};
