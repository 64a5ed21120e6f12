/* Runs and their results. Answers are in the form that docs/api.md gives. */
#ifndef WARPTREND_STORE_RUNS_H
#define WARPTREND_STORE_RUNS_H

#include "store/store.h"

/* The only way in for results: a run document, whole or not at all. `job` may be 0.
 * Answers {"id", "created", "results"}. */
Json *store_add_run(Store *store, Json *document, int64_t job, GError **error);

Json *store_get_run(Store *store, int64_t id, GError **error);
Json *store_list_results(Store *store, int64_t run, bool with_samples, GError **error);
Json *store_get_result(Store *store, int64_t id, GError **error);

#endif
