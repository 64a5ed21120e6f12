/* Decides which measurable of one side is compared with which of the other. */
#ifndef WARPTREND_MEASURE_PAIRING_H
#define WARPTREND_MEASURE_PAIRING_H

#include "frontends/front_end.h"

/* One of the two is NULL for a measurable that has no partner. */
typedef struct {
    const Measurable *measurables[SIDES];
} Pairing;

/*
 * Answers an array of Pairing. Subjects pair by their whole key. With `may_rename`, sides that
 * share no variant's name pair anyway if one has a single variant, and so do two single benchmarks,
 * or devices. Configurations pair with their equals, or with the only one that the other side has.
 */
GArray *pairing_match(const GPtrArray *a, const GPtrArray *b, bool may_rename);

#endif
