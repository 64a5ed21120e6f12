/* What studies read, and predictions. */
#ifndef WARPTREND_STORE_STUDIES_H
#define WARPTREND_STORE_STUDIES_H

#include "store/series.h"

/*
 * Each series of a benchmark's times, with its latest result that is not excluded: a tracked one if
 * there is any. At most `limit`.
 */
Json *store_list_latest_times(Store *store, const SeriesFilter *filter, int64_t limit,
                              GError **error);

/* The commits after which one case was slower on one device and faster on another. */
Json *store_list_opposite_changes(Store *store, const char *project, const char *benchmark,
                                  GError **error);

/* `size` is NaN for never. */
Json *store_add_prediction(Store *store, const char *project, const char *benchmark,
                           const char *regime, double size, const char *note, GError **error);
Json *store_list_predictions(Store *store, const char *project, const char *benchmark,
                             GError **error);

#endif
