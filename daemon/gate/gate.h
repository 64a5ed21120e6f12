/* Holds the working tree of a directory against its merge base. docs/alerts.md describes it. */
#ifndef WARPTREND_GATE_GATE_H
#define WARPTREND_GATE_GATE_H

#include "base/base.h"
#include "gate/decision.h"

typedef struct {
    const char *directory;  /* that its paths are relative to; NULL for the current one */
    const char *base;       /* the branch that the change is for */
    const Json *benchmarks; /* as `compare` takes them; if there are none, they are looked for */
    bool has_command;       /* so that a directory needs no manifest */
    bool allows_missing;

    /* Has two such arguments compared by name, and answers the report. `b` is a path, and `a` the
     * same at the merge base, of which identical code need not run. If `only_checks`, both are the
     * path, and are run for one round. A report with "may_hide_cases" has only the base's cases. */
    Json *(*compare)(const char *a, const char *b, bool only_checks, void *context, GError **error);
    void *context;
    GCancellable *cancellable; /* may be NULL */
} GateRequest;

/* Answers {"base", "comparisons", "only_a", "only_b", "identical", "remarks", "markdown"}, and
 * "notes": those of the remarks that quote no source and no output. */
Json *gate_run(const GateRequest *request, GateOutcome *outcome, GError **error);

#endif
