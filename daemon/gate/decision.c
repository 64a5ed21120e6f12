#include "gate/decision.h"

#include <string.h>

static const char *const outcome_names[] = {
    [GATE_UNDECIDED] = "undecided", [GATE_PASSED] = "passed", [GATE_INCONCLUSIVE] = "inconclusive",
    [GATE_SLOWER] = "slower",       [GATE_WRONG] = "wrong",   [GATE_MISSING] = "missing",
    [GATE_BROKEN] = "broken",
};

static GateOutcome decide_case(GateCase c, bool allows_missing)
{
    if (c.kind != GATE_CASE_COMPARED) {
        return c.kind != GATE_CASE_MISSING || allows_missing ? GATE_PASSED : GATE_MISSING;
    }
    switch (c.verdict) {
    case VERDICT_SAME:
    case VERDICT_FASTER:
        return GATE_PASSED;
    case VERDICT_SLOWER:
        return GATE_SLOWER;
    case VERDICT_FAILED:
        return c.failure == STATUS_WRONG ? GATE_WRONG : GATE_BROKEN;
    case VERDICT_INCONCLUSIVE:
        break;
    }
    return GATE_INCONCLUSIVE;
}

GateOutcome gate_decide(const GateCase *cases, size_t count, bool allows_missing)
{
    GateOutcome outcome = GATE_UNDECIDED;
    for (size_t i = 0; i < count; i++) {
        const GateOutcome own = decide_case(cases[i], allows_missing);
        outcome = own > outcome ? own : outcome;
    }
    return outcome;
}

const char *gate_outcome_name(GateOutcome outcome)
{
    return outcome_names[outcome];
}

GateOutcome gate_outcome_from_name(const char *name)
{
    for (GateOutcome outcome = GATE_UNDECIDED; name && outcome <= GATE_BROKEN; outcome++) {
        if (strcmp(outcome_names[outcome], name) == 0) {
            return outcome;
        }
    }
    return GATE_UNDECIDED;
}
