/* Whether a change may pass, from what became of each of its cases. */
#ifndef WARPTREND_GATE_DECISION_H
#define WARPTREND_GATE_DECISION_H

#include "model/status.h"

#include <stddef.h>

typedef enum {
    GATE_CASE_COMPARED,
    GATE_CASE_MISSING,
    GATE_CASE_NEW,
    GATE_CASE_IDENTICAL, /* a benchmark whose built code is the base's */
} GateCaseKind;

typedef struct {
    GateCaseKind kind;
    Verdict verdict; /* of one that was compared */
    Status failure;  /* with VERDICT_FAILED */
} GateCase;

/* Each outweighs those before it. */
typedef enum {
    GATE_UNDECIDED, /* there was no case at all */
    GATE_PASSED,
    GATE_INCONCLUSIVE,
    GATE_SLOWER,
    GATE_WRONG,
    GATE_MISSING,
    GATE_BROKEN,
} GateOutcome;

GateOutcome gate_decide(const GateCase *cases, size_t count, bool allows_missing);

/* As a job's result has it. What is no such name is GATE_UNDECIDED. */
const char *gate_outcome_name(GateOutcome outcome);
GateOutcome gate_outcome_from_name(const char *name);

#endif
