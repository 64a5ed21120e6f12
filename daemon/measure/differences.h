/* What differs between two sides beside time, as lists of sentences. */
#ifndef WARPTREND_MEASURE_DIFFERENCES_H
#define WARPTREND_MEASURE_DIFFERENCES_H

#include "base/base.h"

/* Between the "kernels" of two results: which are launched, how often, and with what. */
Json *differences_in_launches(const Json *a_kernels, const Json *b_kernels);

/* Between two builds' kernels, as ptxas described them, and between two environments. */
Json *differences_in_builds(const Json *a_build, const Json *b_build, const Json *a_environment,
                            const Json *b_environment);

/* Between two runs' environments, and the "clocks" of a result in each. */
Json *differences_in_machines(const Json *a_environment, const Json *b_environment,
                              const Json *a_clocks, const Json *b_clocks);

/* Adds the findings that are new in `b`, and the ranges and kernels that moved about as much as
 * `ratio` says the whole did. */
void differences_in_profiles(Json *sentences, const Json *a, const Json *b, double ratio);

#endif
