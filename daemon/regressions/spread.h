/* On which devices a regression shows, on which it does not, and where that is not known. */
#ifndef WARPTREND_REGRESSIONS_SPREAD_H
#define WARPTREND_REGRESSIONS_SPREAD_H

#include "store/store.h"

/* Adds "devices" to what store_get_regression answers. schema/openapi.json has their members. */
bool spread_add(Store *store, Json *regression, GError **error);

/* The same in words, if there are several. Each that shows it must have its "change" by now. */
void spread_describe(Json *lines, const Json *regression);

#endif
