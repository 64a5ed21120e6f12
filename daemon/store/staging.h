/*
 * Stores any number of runs, all or none, without keeping other writers out. The rows are written
 * in many transactions, stay hidden, and appear together.
 */
#ifndef WARPTREND_STORE_STAGING_H
#define WARPTREND_STORE_STAGING_H

#include "model/run.h"
#include "store/store.h"

typedef struct Staging Staging;

/* Waits for the history lock. A rehearsal only counts. The store is its own until it is freed. */
Staging *staging_begin(Store *store, bool is_rehearsal, GError **error);

/* Removes what has not been published. */
void staging_free(Staging *staging);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Staging, staging_free)

/*
 * If the store is empty, rows keep the ids that they have in the export from now on. `last_ids` is
 * dump_summary's member, and other writers' rows come after those. Without it they must wait.
 */
bool staging_try_restoring(Staging *staging, const Json *last_ids, bool *is_restoring,
                           GError **error);

typedef enum {
    RUN_NEW,       /* unless its id is known */
    RUN_EXPORTED,  /* those of its results that are not there yet */
    RUN_CONTINUED, /* more results of the last */
} RunArrival;

/* Takes over the run. */
bool staging_add_run(Staging *staging, Run *run, RunArrival arrival, GError **error);

/* While restoring: a row of one of the dumped tables. */
bool staging_add_row(Staging *staging, const char *table, Json *row, GError **error);

/* `finish` runs in the transaction in which the rows appear, and sees them. */
bool staging_publish(Staging *staging, bool (*finish)(void *context, GError **error), void *context,
                     GError **error);

/* How many runs were new, and how many were there already. */
int64_t staging_count_new(const Staging *staging);
int64_t staging_count_repeated(const Staging *staging);

#endif
