/* The worker that makes inputs and keeps the right answers. It never runs a variant. */
#ifndef WARPTREND_HARNESS_JUDGE_H
#define WARPTREND_HARNESS_JUDGE_H

#include "base/json.h"
#include "harness/support.h"

/* {"case", "seed", "renewal"} -> {"id", "layout", "memory"}. The renewals of a seed share their
 * first set of inputs, and no other. */
bool judge_prepare(Json *request, Json *reply, Outcome *outcome);

/* {"id", "set"}: checks the outputs that a timed worker left in the exchange. A wrong one may add
 * {"difference"}. */
bool judge_verify(Json *request, Json *reply, Outcome *outcome);

/* {"id"} */
bool judge_release(Json *request, Json *reply, Outcome *outcome);

#endif
