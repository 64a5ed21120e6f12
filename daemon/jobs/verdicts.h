/* What the jobs that measure have found, in a word and a sentence. */
#ifndef WARPTREND_JOBS_VERDICTS_H
#define WARPTREND_JOBS_VERDICTS_H

#include "model/status.h"
#include "queue/job.h"

/* What is said of so many things with that status: "is wrong", "timed out". */
const char *status_predicate(Status status, size_t count);

/* Sets the verdict, and returns true, if any of the results has failed or was disturbed. */
bool verdict_of_failures(const Json *results, JobSummary *summary);

/* For the rows of the kinds of job. */
bool summarise_results(Store *store, const StoredJob *job, JobSummary *summary, GError **error);
bool summarise_comparison(Store *store, const StoredJob *job, JobSummary *summary, GError **error);
bool summarise_noise(Store *store, const StoredJob *job, JobSummary *summary, GError **error);

#endif
