#include "watch/yielding.h"

#include "executors/execution.h"
#include "store/jobs.h"

static const double seconds_between_looks = 0.2;

bool yield_to_other_jobs(Job *job, GError **error)
{
    Workspace *workspace = &job->workspace;
    for (int64_t awaited = 0;;) {
        int64_t other = 0;
        if (!store_find_more_urgent_job(job->store, job->id, &other, error)) {
            return false;
        }
        if (!other) {
            return true;
        }
        if (other != awaited) {
            job_say(job, "yielding to job %" PRId64, other);
        }
        /* The other job may be waiting for the very GPU that a cluster has given to this one. */
        if (!awaited && workspace->remote && !remote_release(workspace->remote, error)) {
            return false;
        }
        awaited = other;
        if (!workspace_sleep(workspace, seconds_between_looks, error)) {
            return false;
        }
    }
}
