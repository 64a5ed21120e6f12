/* Where a job runs: in this process, or in a Slurm allocation. */
#ifndef WARPTREND_EXECUTORS_EXECUTOR_H
#define WARPTREND_EXECUTORS_EXECUTOR_H

#include "queue/queue.h"

/* Sets the job's device and work directory, and runs it. `claimed` is from store_claim_job. */
bool execute_here(const Queue *queue, const Json *claimed, Job *job, GError **error);

/* Follows an allocation that runs it, which it submits unless an earlier daemon did. A cancellation
 * leaves the allocation alone. */
bool execute_on_slurm(const Queue *queue, Json *claimed, Job *job, GError **error);

/* For a job that has ended: cancels what is left of it, and removes its directory. */
void slurm_forget(const Queue *queue, Store *store, int64_t job);

/* The allocation's side: runs the job in that directory. */
bool execute_in_allocation(const char *directory, const JobKind *const *kinds, GError **error);

#endif
