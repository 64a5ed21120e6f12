/* When a regression's message goes: once the other devices have had their say, or their time. */
#ifndef WARPTREND_REGRESSIONS_ANNOUNCING_H
#define WARPTREND_REGRESSIONS_ANNOUNCING_H

#include "store/store.h"

/* The watch's regressions. `watch` is its definition, and `job` the night that is ending. */
bool announce_after_night(Store *store, const Json *watch, int64_t job, bool has_worked,
                          GError **error);

/* Those of no watch, and any whose wait is over. All results from before `start` are examined. */
bool announce_after_detection(Store *store, int64_t start, GError **error);

#endif
