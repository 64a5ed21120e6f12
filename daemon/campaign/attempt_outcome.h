/* What an attempt's comparison with the best checkpoint means. */
#ifndef WARPTREND_CAMPAIGN_ATTEMPT_OUTCOME_H
#define WARPTREND_CAMPAIGN_ATTEMPT_OUTCOME_H

#include "model/measure_report.h"

typedef enum {
    OUTCOME_INCONCLUSIVE,
    OUTCOME_IMPROVED,
    OUTCOME_NO_EFFECT,
    OUTCOME_REGRESSED,
    OUTCOME_WRONG,
    OUTCOME_BUILD_FAILED,
    OUTCOME_BASELINE,
    OUTCOME_RUNNING,
    OUTCOME_INTERRUPTED,
} AttemptOutcome;

const char *outcome_name(AttemptOutcome outcome);

/* The "outcome" of a stored attempt, or of an answer. One that is unknown reads as interrupted. */
AttemptOutcome outcome_of(const Json *attempt);

/* Whether it did not work, so that a retry may replace it. */
bool outcome_is_broken(AttemptOutcome outcome);

/* What has become of an attempt since it was measured. */
typedef enum {
    FATE_AS_MEASURED,
    FATE_FAILED_REVIEW,
    FATE_SET_ASIDE, /* it was built on one that failed review */
    FATE_APPROVED,
    FATE_TRADE_OFF, /* that nobody has approved */
    FATE_MIXED,
} AttemptFate;

/* Both take an attempt of a loaded campaign. The standing names its fate, or else its outcome. */
AttemptFate attempt_fate(const Json *attempt);
const char *attempt_standing(const Json *attempt);

/* Whether it improved or was approved, whatever a review said later. */
bool attempt_was_accepted(const Json *attempt);

typedef struct {
    AttemptOutcome outcome;
    char *reason; /* for g_free */
    bool is_mixed;
    bool was_timed; /* on every case */
} Judgement;

/* The attempt is side B. */
Judgement attempt_judge(const MeasureReport *report, bool keeps_mixed);

/*
 * Adds to a summary what the results say: "value", their geometric mean, with its "unit"; and the
 * hottest "kernels" and "ranges", each with its mean "share" of a case's time.
 */
void attempt_add_profile(Json *summary, const GPtrArray *results);

#endif
