#include "gate/standing.h"

enum { MOST_SETBACKS = 8 };

const char *pull_standing_name(PullStanding standing)
{
    static const char *const names[] = {
        [PULL_PASSED] = "passed",       [PULL_MEASURING] = "measuring",
        [PULL_CANCELLED] = "cancelled", [PULL_FAILED] = "failed",
        [PULL_REFUSED] = "refused",     [PULL_WAITING] = "waiting",
        [PULL_WITHDRAWN] = "withdrawn",
    };
    return names[standing];
}

PullEnding pull_find_ending(const char *commit, const char *branch, const char *watched,
                            const PullRequest *pull)
{
    if (!pull || !pull->is_open) {
        return ENDING_CLOSED;
    }
    if (strcmp(branch, watched) != 0 || strcmp(branch, pull->target_branch) != 0) {
        return ENDING_RETARGETED;
    }
    return strcmp(commit, pull->head) == 0 ? ENDING_NONE : ENDING_PUSHED;
}

bool device_gate_needs_job(const DeviceGate *gate)
{
    return gate->progress == PROGRESS_NO_JOB ||
           (gate->progress == PROGRESS_UNAVAILABLE && gate->setbacks < MOST_SETBACKS);
}

int64_t device_gate_pause(const DeviceGate *gate)
{
    return (INT64_C(1) << CLAMP(gate->setbacks - 1, 0, MOST_SETBACKS)) - 1;
}

PullStanding device_gate_standing(const DeviceGate *gate)
{
    if (gate->progress == PROGRESS_UNFINISHED || device_gate_needs_job(gate)) {
        return PULL_MEASURING;
    }
    if (gate->progress == PROGRESS_DONE) {
        return gate->outcome == GATE_PASSED ? PULL_PASSED : PULL_REFUSED;
    }
    return gate->progress == PROGRESS_CANCELLED ? PULL_CANCELLED : PULL_FAILED;
}

int device_gate_compare(const void *left, const void *right)
{
    const DeviceGate *a = left;
    const DeviceGate *b = right;
    const int by_standing = (int)device_gate_standing(b) - (int)device_gate_standing(a);
    const int by_outcome = (int)b->outcome - (int)a->outcome;
    if (by_standing || by_outcome) {
        return by_standing ? by_standing : by_outcome;
    }
    return strcmp(a->device, b->device);
}

PullStanding pull_decide(PullEnding ending, bool is_vouched_for, const DeviceGate *gates,
                         size_t count)
{
    PullStanding standing = count > 0 ? PULL_PASSED : PULL_MEASURING;
    for (size_t i = 0; i < count; i++) {
        const PullStanding own = device_gate_standing(&gates[i]);
        standing = MAX(standing, own);
    }
    if (!is_vouched_for) {
        standing = PULL_WAITING;
    }
    /* A verdict stays true of its commit, unless that is now to go into another branch. */
    const bool is_settled =
        standing == PULL_PASSED || standing == PULL_REFUSED || standing == PULL_FAILED;
    return ending == ENDING_NONE || (is_settled && ending != ENDING_RETARGETED) ? standing
                                                                                : PULL_WITHDRAWN;
}
