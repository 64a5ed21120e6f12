/* Holds the working tree of this directory against its merge base. docs/alerts.md describes it. */
#ifndef WARPTREND_GATE_GATE_H
#define WARPTREND_GATE_GATE_H

#include "base/base.h"
#include "gate/decision.h"

typedef struct {
    const char *base;       /* the branch that the change is for */
    const Json *benchmarks; /* as `compare` takes them; if there are none, they are looked for */
    bool has_command;       /* so that a directory needs no manifest */
    bool allows_missing;

    /* Has two such arguments compared by name, for one round if `only_checks`. Answers the report.
     */
    Json *(*compare)(const char *a, const char *b, bool only_checks, void *context, GError **error);
    void *context;
} GateRequest;

/* Answers {"base", "comparisons", "only_a", "only_b", "remarks", "markdown"}. */
Json *gate_run(const GateRequest *request, GateOutcome *outcome, GError **error);

#endif
