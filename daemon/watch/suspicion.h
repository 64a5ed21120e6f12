/* Whether tonight's reading of a watched series gives cause to run its old build again. Pure. */
#ifndef WARPTREND_WATCH_SUSPICION_H
#define WARPTREND_WATCH_SUSPICION_H

#include "store/history.h"

enum { SUSPICION_WINDOW = 40 }; /* nights that are looked at */

typedef enum {
    CAUSE_NONE,
    CAUSE_DOUBT,   /* there are new commits, and one reading cannot rule out a step */
    CAUSE_MOVE,    /* it is clearly off its level */
    CAUSE_LEAP,    /* beyond what one bad night explains */
    CAUSE_LASTING, /* it has been off its level for a week of nights */
} Cause;

typedef struct {
    Cause cause;
    double level;                    /* before it moved; NaN without a history */
    double noise;                    /* NaN if the history is too short */
    size_t nights;                   /* that gave a reading before tonight */
    const HistoryPoint *first;       /* at which it moved, or else tonight's */
    const HistoryPoint *last_before; /* may be NULL */
} Suspicion;

/* The last point is tonight's, and is ok. Only results from `since` on count. */
Suspicion suspicion_assess(const History *nights, int64_t since, double threshold);

/* For readings of a row of commits: how far each is from the next, as a fraction, or NaN if the two
 * rule out a step between them. */
void suspicion_weigh_gaps(const double *values, size_t count, double threshold, double *moves);

#endif
