/* How a regression opens, closes and opens again. Each of these is one transaction. */
#ifndef WARPTREND_REGRESSIONS_LIFECYCLE_H
#define WARPTREND_REGRESSIONS_LIFECYCLE_H

#include "model/regression.h"
#include "store/store.h"

/* Good results in a row, after which a failure or a slow machine is said to be over. */
enum { RECOVERY_RUNS = 3 };

/* Joins a regression at the same place that nobody has triaged, or else starts one. */
bool regression_add(Store *store, Movement *movement, GError **error);

/*
 * Moves one that nobody was told of into what other devices found at the same commits, as when one
 * blames a range and another a commit in it. `id` becomes that of the result, or 0 if people know
 * of it. The caller has begun a transaction.
 */
bool regression_merge(Store *store, int64_t *id, GError **error);

/* A regression is fixed while none of its movements stands, and whoever was told of it is told so
 * once none is only recovering. `commit` is where this was seen, or NULL. */
bool regression_set_standing(Store *store, Movement *movement, Standing standing,
                             const char *commit, GError **error);

/* A person's word. To ask for suspected or confirmed gives the one that the evidence supports. */
bool regression_triage(Store *store, int64_t id, RegressionState wanted, const char *author,
                       const char *note, GError **error);

#endif
