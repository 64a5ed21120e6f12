#include "gate/decision.h"

static GateOutcome decide_case(GateCase c, bool allows_missing)
{
    if (c.kind != GATE_CASE_COMPARED) {
        return c.kind == GATE_CASE_NEW || allows_missing ? GATE_PASSED : GATE_MISSING;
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
