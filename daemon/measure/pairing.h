/* Decides which unit of one side is compared with which of the other. */
#ifndef WARPTREND_MEASURE_PAIRING_H
#define WARPTREND_MEASURE_PAIRING_H

#include "base/base.h"

/*
 * Answers {"pairs": [{"a", "b"}], "only_a": [units], "only_b": [units]}. Units pair by benchmark,
 * variant, params and metric. With `may_rename`, sides that share no variant's name pair anyway if
 * one has a single variant, and so do two single benchmarks. Tunings pair with their equals, or
 * with the only one that the other side has.
 */
Json *pairing_match(const Json *a_units, const Json *b_units, bool may_rename);

#endif
