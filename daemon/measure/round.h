/* One round of a comparison: a fresh process for each side, and a reading of each open case. */
#ifndef WARPTREND_MEASURE_ROUND_H
#define WARPTREND_MEASURE_ROUND_H

#include "measure/side.h"

typedef struct {
    const Measurable *const *measurables; /* A's and B's */
    double call_time;                     /* of the slower one, in ns; NaN before its first round */
    Result *results[SIDES];               /* what the round read; NULL if a whole side failed */
} Bout;

void bout_clear(Bout *bout);

/* `number` counts the rounds. */
bool round_run(Side sides[SIDES], size_t number, Bout *bouts, size_t count, GError **error);

#endif
