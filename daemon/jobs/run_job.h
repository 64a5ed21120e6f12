/* The job that builds one benchmark file, measures it on one device and stores the run. */
#ifndef WARPTREND_JOBS_RUN_JOB_H
#define WARPTREND_JOBS_RUN_JOB_H

#include "queue/job.h"

extern const JobKind run_job_kind;

/* A run document with no results yet, for the job's device and project. */
Json *run_document_new(const Job *job, const Json *revision);

/* Stores the document, and answers {"run", "results"}. */
Json *run_document_store(Job *job, Json *document, GError **error);

#endif
