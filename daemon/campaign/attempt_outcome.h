/* What an attempt's comparison with the best checkpoint means. */
#ifndef WARPTREND_CAMPAIGN_ATTEMPT_OUTCOME_H
#define WARPTREND_CAMPAIGN_ATTEMPT_OUTCOME_H

#include "base/base.h"

/* {"outcome", "reason", "mixed", "speedup", "speedup_low", "speedup_high"} */
Json *attempt_outcome(const Json *comparison, bool keeps_mixed);

/*
 * Adds to a summary what the results say: "value", their geometric mean, with its "unit"; and the
 * hottest "kernels" and "ranges", each with its mean "share" of a case's time.
 */
void attempt_add_profile(Json *summary, const Json *results);

#endif
