/* What an import has that the store has already. An export may hold only a part of a run, so for
 * one of those that is asked of each result. */
#ifndef WARPTREND_STORE_REPEATS_H
#define WARPTREND_STORE_REPEATS_H

#include "model/run.h"
#include "store/store.h"

/* The run with that sender's id, even a pending one, or 0. */
bool repeats_find_run(Store *store, const char *key, int64_t *id, GError **error);

/* Takes out the results that are stored: those whose series `known_run` has, which may be 0, and
 * those that a run of the same moment and commit has with the same value. */
bool repeats_drop_results(Store *store, const Run *run, int64_t known_run, GError **error);

#endif
