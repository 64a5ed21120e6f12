/* What a forge is told of a head: one status and one comment, for all of a watch's devices. */
#ifndef WARPTREND_GATE_PULL_REPORT_H
#define WARPTREND_GATE_PULL_REPORT_H

#include "gate/standing.h"

typedef struct {
    const Json *head; /* as the store has it */
    PullStanding standing;
    const DeviceGate *gates; /* in the order of device_gate_compare */
    size_t count;
    const char *public_url; /* may be NULL */
    bool allows_missing;
} PullFacts;

typedef struct {
    CommitState state;
    char *description;
    char *url; /* or NULL */
    char *markdown;
} PullReport;

void pull_report_clear(PullReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PullReport, pull_report_clear)

/* A short text that changes when the report would, and is cheaper to make. */
char *pull_report_key(const PullFacts *facts);

/* It quotes no job's error, which may name hosts and paths. */
bool pull_report_write(Store *store, const PullFacts *facts, PullReport *report, GError **error);

#endif
