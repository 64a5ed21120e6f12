/* What studies read, and predictions. */
#ifndef WARPTREND_STORE_STUDIES_H
#define WARPTREND_STORE_STUDIES_H

#include "store/series.h"

/* Each "branch" and "metric" among the recent tracked, included times: how many "results", and if
 * it is "watched". */
Json *store_list_timed_branches(Store *store, const SeriesFilter *filter, GError **error);

/* The sorted names of all branches with such times, whatever the filter says of runs. */
Json *store_list_branch_names(Store *store, const SeriesFilter *filter, GError **error);

/*
 * At most `limit` series of a benchmark's times, each with its latest result that is tracked,
 * included and undisturbed. No branch in the filter means the results that name none.
 */
Json *store_list_latest_times(Store *store, const SeriesFilter *filter, bool is_of_any_branch,
                              int64_t limit, GError **error);

/* The commits after which one case was slower on one device and faster on another. */
Json *store_list_opposite_changes(Store *store, const SeriesFilter *filter, GError **error);

/* `size` is NaN for never. */
Json *store_add_prediction(Store *store, const char *project, const char *benchmark,
                           const char *regime, double size, const char *note, GError **error);
Json *store_list_predictions(Store *store, const char *project, const char *benchmark,
                             GError **error);

#endif
