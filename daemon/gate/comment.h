/* A gate's answer in Markdown, for a pull request. */
#ifndef WARPTREND_GATE_COMMENT_H
#define WARPTREND_GATE_COMMENT_H

#include "base/base.h"
#include "gate/decision.h"

char *gate_write_comment(const Json *answer, GateOutcome outcome, bool allows_missing);

#endif
