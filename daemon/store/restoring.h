/* What an export holds beside its runs, on its way into an empty store. */
#ifndef WARPTREND_STORE_RESTORING_H
#define WARPTREND_STORE_RESTORING_H

#include "model/run.h"
#include "store/store.h"

bool store_is_empty(Store *store, bool *is_empty, GError **error);

/* Sets the export's ids aside. `last_ids` may be NULL. */
bool restoring_begin(Store *store, const Json *last_ids, GError **error);

bool restoring_check_row(const char *table, const Json *row, GError **error);

/* The ids that the export gives the run's results, as int64_t. */
GArray *restoring_list_ids(const Run *run, GError **error);

/* As a pending one. */
bool restoring_add_series(Store *store, Json *row, GError **error);

/* Other tables cannot hide rows, so theirs wait outside the database until restoring_finish. */
bool restoring_keep_row(Store *store, const char *table, Json *row, GError **error);
bool restoring_keep_job(Store *store, const Run *run, GError **error);
bool restoring_finish(Store *store, GError **error);

#endif
