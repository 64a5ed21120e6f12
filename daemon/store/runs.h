/* Runs and their results. Answers are in the form that docs/api.md gives. */
#ifndef WARPTREND_STORE_RUNS_H
#define WARPTREND_STORE_RUNS_H

#include "model/run_document.h"
#include "store/series.h"

typedef struct {
    int64_t id;
    bool is_new;
    int64_t results;
} Receipt;

/* For all but imports, which staging.h takes. It needs a transaction. `job` may be 0. */
bool store_insert_run(Store *store, const Run *run, int64_t job, Receipt *receipt, GError **error);

/* {"id", "created", "results"} */
Json *receipt_to_json(const Receipt *receipt);

/* The same for a run document of our own, in a transaction of its own. */
Json *store_add_run(Store *store, Json *document, int64_t job, GError **error);

/* For the one connection that takes a stream of runs. A run dirties an index page for each series,
 * and a longer log lets one checkpoint write each page once for many runs. */
#define INGEST_PRAGMAS "PRAGMA cache_size = -24000"
enum { INGEST_LOG_PAGES = 11000 };
bool store_prepare_for_ingest(Store *store, GError **error);

/* Newest first, without their results. Texts may be NULL. */
Json *store_list_runs(Store *store, const RunFilter *filter, const char *project,
                      const char *device, const char *purpose, Page page, GError **error);

/* Oldest first. It reads every run, since no index has their jobs. */
Json *store_list_runs_of_job(Store *store, int64_t job, GError **error);

Json *store_get_run(Store *store, int64_t id, GError **error);
Json *store_list_results(Store *store, int64_t run, bool with_samples, GError **error);
Json *store_get_result(Store *store, int64_t id, GError **error);

#endif
