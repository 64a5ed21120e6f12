/*
 * Imports, renaming and removing take turns, across processes, because each spans many
 * transactions or would pull rows from under one that does. Nobody else waits for this lock.
 */
#ifndef WARPTREND_STORE_HISTORY_LOCK_H
#define WARPTREND_STORE_HISTORY_LOCK_H

#include "store/store.h"

typedef struct HistoryLock HistoryLock;

/* Waits for it, and then clears up after an import that died. */
HistoryLock *store_lock_history(Store *store, GError **error);
void history_lock_release(HistoryLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HistoryLock, history_lock_release)

/* Clears up after an import that died, if there is one. It never waits for a living one. */
bool store_bury_dead_import(Store *store, GError **error);

#endif
