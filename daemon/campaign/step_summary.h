/* What the jobs of a campaign have found, for the rows of their kinds. */
#ifndef WARPTREND_CAMPAIGN_STEP_SUMMARY_H
#define WARPTREND_CAMPAIGN_STEP_SUMMARY_H

#include "queue/job.h"

bool summarise_start(Store *store, const StoredJob *job, JobSummary *summary, GError **error);
bool summarise_try(Store *store, const StoredJob *job, JobSummary *summary, GError **error);
bool summarise_report(Store *store, const StoredJob *job, JobSummary *summary, GError **error);

#endif
