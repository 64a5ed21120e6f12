/* Every study of one benchmark, from its stored results. */
#ifndef WARPTREND_DATA_STUDY_H
#define WARPTREND_DATA_STUDY_H

#include "store/series.h"

/* `filter` names the project and the benchmark. `axis` is the param that is its size, or NULL. */
Json *study_benchmark(Store *store, const SeriesFilter *filter, const char *axis, GError **error);

#endif
