/*
 * The write-ahead log starts over only at a moment when all of it is in the database and nobody
 * reads from it. Under a stream of writes and reads, no such moment comes by itself.
 */
#include "store/sql.h"

enum { USUAL_PAGES = 1000, MOST_PAGES = 14000 };

/* Other writers wait as long, so a reader as slow as a backup is not waited for. */
static const int64_t patience = 400 * G_TIME_SPAN_MILLISECOND;

/* What a checkpoint fails to do, a later one does: the commit is safe in the log. */
static int after_commit(void *context, sqlite3 *db, const char *name, int pages)
{
    Store *store = context;
    if (pages < MOST_PAGES) {
        store->next_restart = MOST_PAGES;
    }
    if (pages >= store->log_pages) {
        (void)sqlite3_wal_checkpoint_v2(db, name, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    }
    if (pages >= store->next_restart) {
        const Patience usual = sql_hurry(store, patience);
        (void)sqlite3_wal_checkpoint_v2(db, name, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
        store->patience = usual;
        store->next_restart = pages + USUAL_PAGES;
    }
    return SQLITE_OK;
}

void sql_tend_log(Store *store)
{
    store->log_pages = USUAL_PAGES;
    sqlite3_wal_hook(store->db, after_commit, store);
}
