/*
 * The end of an import. Until it is published, it is undone. After that it is settled: the counts,
 * statuses and the feed follow its rows. Both go a step at a time, and can resume after a crash.
 */
#ifndef WARPTREND_STORE_PENDING_H
#define WARPTREND_STORE_PENDING_H

#include "store/store.h"

typedef enum { PENDING_NONE, PENDING_HIDDEN, PENDING_PUBLISHED } PendingState;

bool pending_read_state(Store *store, PendingState *state, GError **error);

/* In a transaction. The rows appear with its next commit. */
bool pending_publish(Store *store, GError **error);
bool pending_settle(Store *store, GError **error);

/* Undoes or settles whatever is pending. It needs the history lock. */
bool pending_resolve(Store *store, GError **error);

#endif
