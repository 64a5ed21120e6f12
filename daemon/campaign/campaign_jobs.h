/* The steps of a campaign that measure. */
#ifndef WARPTREND_CAMPAIGN_CAMPAIGN_JOBS_H
#define WARPTREND_CAMPAIGN_CAMPAIGN_JOBS_H

#include "queue/job.h"

/* Checks, measures and stores a baseline. Its result is {"outcome", "reason", "campaign"}. */
extern const JobKind campaign_start_kind;

/* Compares an attempt with the best. Its result is {"attempt", "repeated", "campaign"}. */
extern const JobKind campaign_try_kind;

/* Compares the best directly with the baseline, unless that is done. Its result is the report. */
extern const JobKind campaign_report_kind;

#endif
