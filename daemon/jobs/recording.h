/* Puts what a job has measured into the store. */
#ifndef WARPTREND_JOBS_RECORDING_H
#define WARPTREND_JOBS_RECORDING_H

#include "model/measure_report.h"
#include "queue/job.h"

/* Stores a side's results as one run, which is a trial also if its revision says so, and is dated
 * now unless that has a "time". With no results, `run` is 0. */
bool record_run(const Job *job, const SideReport *side, bool is_trial, int64_t *run,
                GError **error);

/* The same, and answers {"run", "results"}. */
Json *record_side(const Job *job, const SideReport *side, bool is_trial, GError **error);

/* Stores both sides as trials. Answers the report as docs/comparing.md describes it. */
Json *record_comparison(const Job *job, const MeasureReport *report, GError **error);

/* A run's results for a job's answer, where each says what "statistic" its value is. */
Json *recorded_results(const Job *job, int64_t run, bool with_samples, GError **error);

#endif
