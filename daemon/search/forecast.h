/* Guesses how good a configuration is from those that were timed, by a Gaussian process. */
#ifndef WARPTREND_SEARCH_FORECAST_H
#define WARPTREND_SEARCH_FORECAST_H

#include "search/space.h"

typedef struct Forecast Forecast;

/* `ranked` holds at least one configuration, the fastest first. The last `failures` have no time.
 */
Forecast *forecast_new(const Space *space, const size_t *ranked, size_t count, size_t failures);
void forecast_free(Forecast *forecast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forecast, forecast_free)

/* By how much it is expected to beat the fastest, in no unit. It is high for one that is like fast
 * ones, and for one that is like none. */
double forecast_promise(const Forecast *forecast, size_t configuration);

#endif
