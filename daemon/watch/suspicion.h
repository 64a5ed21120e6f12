/* Whether a watched series' history gives cause to run its old build again. */
#ifndef WARPTREND_WATCH_SUSPICION_H
#define WARPTREND_WATCH_SUSPICION_H

#include "store/store.h"

typedef struct {
    bool is_suspect;
    bool is_firm;  /* beyond what one bad night explains */
    double level;  /* before it moved; NaN without a history */
    double noise;  /* NaN if the history is too short */
    int64_t first; /* the result at which it moved, or else tonight's */
    int64_t last_before;
    int64_t method_version; /* the result's, and that of all the points it was held against */
} Suspicion;

/* `result` is tonight's, and only results from `since` on count. */
bool suspicion_assess(Store *store, const Json *result, const char *branch, int64_t since,
                      double threshold, Suspicion *suspicion, GError **error);

#endif
