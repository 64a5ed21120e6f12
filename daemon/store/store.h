/* A connection to the database. One thread uses it at a time; SQLite arbitrates between them. */
#ifndef WARPTREND_STORE_STORE_H
#define WARPTREND_STORE_STORE_H

#include "base/base.h"

typedef struct Store Store;

/* Makes the directory and the database if need be, and migrates it. */
Store *store_open(const char *data_directory, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* Takes the write lock. Transactions nest; only the outermost reaches the disk. */
bool store_begin(Store *store, GError **error);

/* Commits if `succeeded`, and otherwise rolls back. Returns whether it committed. */
bool store_end(Store *store, bool succeeded, GError **error);

/* From its next read until the release, it sees nothing that others commit. It must not write. */
bool store_hold_moment(Store *store, GError **error);
void store_release_moment(Store *store);

/* For long work, in its outermost transaction: now and then commits what has been done, lets other
 * writers in, and begins again. */
bool store_take_turns(Store *store, GError **error);

/* From now on it outwaits a busy database and a full disk, until `cancellable` is cancelled. */
void store_wait_until_cancelled(Store *store, GCancellable *cancellable);

/* Does some work in a transaction, and does it again when a full disk has room. */
typedef bool (*StoreWork)(Store *store, void *context, GError **error);
bool store_insist(Store *store, StoreWork work, void *context, GError **error);

/* From now on its commits do not wait for the disk, and are durable only after store_sync. Any
 * thread may call that, also while another writes. */
bool store_defer_syncs(Store *store, GError **error);
bool store_sync(const Store *store, GError **error);

/* A cache that holds the inner pages of a large store. The limit is for all connections together.
 */
#define QUERY_PRAGMAS "PRAGMA cache_size = -16000; PRAGMA soft_heap_limit = 28000000"
bool store_prepare_for_queries(Store *store, GError **error);

/* Its statements fail once that function, which they ask now and then, says so. It may be NULL. */
void store_stop_when(Store *store, bool (*is_abandoned)(void *context), void *context);

/* For a reader without a token: see store/withholding.h. */
void store_withhold_source(Store *store, bool withholds);

/* Whether other hosts may write to it too. They cannot wake this one. */
bool store_is_shared_by_hosts(const Store *store);

/* What has been committed, as a file of its own. */
bool store_copy(Store *store, const char *path, GError **error);
bool store_check_integrity(Store *store, GError **error);

/* A count that grows with each row that this connection changes. */
int64_t store_count_writes(Store *store);

/* Which part of a list is wanted: `limit` items after the one with the id `cursor`, or 0. */
typedef struct {
    int64_t cursor;
    int64_t limit;
} Page;

#endif
