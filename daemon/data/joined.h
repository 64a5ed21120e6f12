/* Joins as the API shows them, and the scales that they give a history. */
#ifndef WARPTREND_DATA_JOINED_H
#define WARPTREND_DATA_JOINED_H

#include "store/store.h"

/* A list, for the series in a list of ids and all that joins link them to. */
Json *joined_list_joins(Store *store, Json *series, GError **error);

/* Adds "scales" to a page from store_list_points, and "scale" and "scaled" to its points. */
bool joined_scale_points(Store *store, int64_t series, Json *page, GError **error);

#endif
