/* Where a pull request stands, from its gate on each device. These functions are pure. */
#ifndef WARPTREND_GATE_STANDING_H
#define WARPTREND_GATE_STANDING_H

#include "forges/forge.h"
#include "gate/decision.h"
#include "store/pull_requests.h"

/* What became of the last job on a device. */
typedef enum {
    PROGRESS_NO_JOB,
    PROGRESS_UNFINISHED,
    PROGRESS_DONE,
    PROGRESS_CANCELLED,
    PROGRESS_UNAVAILABLE, /* it failed for want of its remote or its machine */
    PROGRESS_FAILED,      /* otherwise, or it cannot be queued */
} Progress;

typedef struct {
    Progress progress;
    int64_t setbacks;    /* its jobs that were PROGRESS_UNAVAILABLE */
    GateOutcome outcome; /* with PROGRESS_DONE */
    const char *device;
    int64_t job;      /* or 0 */
    int64_t finished; /* when that job did, or 0 */
} DeviceGate;

/* Each outweighs those before it. */
typedef enum {
    PULL_PASSED,
    PULL_MEASURING,
    PULL_CANCELLED,
    PULL_FAILED,  /* to give a verdict */
    PULL_REFUSED, /* by a verdict that is no pass */
    PULL_WAITING, /* for a maintainer's approval */
    PULL_WITHDRAWN,
} PullStanding;

const char *pull_standing_name(PullStanding standing);

/* Of a head that was gated for `branch`, now that the watch is of `watched`. `pull` is NULL if the
 * forge no longer has it. */
PullEnding pull_find_ending(const char *commit, const char *branch, const char *watched,
                            const PullRequest *pull);

bool device_gate_needs_job(const DeviceGate *gate);

/* The polls to leave out before that job is queued. They double with each setback. */
int64_t device_gate_pause(const DeviceGate *gate);

PullStanding device_gate_standing(const DeviceGate *gate);

/* For qsort: the one that weighs most goes first. */
int device_gate_compare(const void *left, const void *right);

PullStanding pull_decide(PullEnding ending, bool is_vouched_for, const DeviceGate *gates,
                         size_t count);

#endif
