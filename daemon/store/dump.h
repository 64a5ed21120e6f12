/* Everything in the store as JSON, a piece at a time, and back. docs/importing.md has the format.
 */
#ifndef WARPTREND_STORE_DUMP_H
#define WARPTREND_STORE_DUMP_H

#include "model/run.h"
#include "store/store.h"

/* What is read after this is of one moment, until the store is closed. */
bool store_begin_snapshot(Store *store, GError **error);

/* The tables beside runs and results that an export holds, up to NULL. The first two are needed
 * before the runs. */
extern const char *const dumped_tables[];
enum { TABLES_BEFORE_RUNS = 2 };

/* A list of the rows after the one with that number, which it updates. Empty at the end. */
Json *store_dump_rows(Store *store, const char *table, int64_t *after, GError **error);

/* A list of the next run, as a run document with its "job", or of none. */
Json *store_dump_run(Store *store, const char *project, int64_t *after, GError **error);

bool store_is_empty(Store *store, bool *is_empty, GError **error);
bool store_restore_row(Store *store, const char *table, const Json *row, GError **error);

/* For a run without an id: whether a run of that moment has its first result. */
bool store_has_run_like(Store *store, const Run *run, bool *has, GError **error);

#endif
