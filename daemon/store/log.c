/*
 * The write-ahead log starts over only at a moment when all of it is in the database and nobody
 * reads from it. Under a stream of writes and reads, no such moment comes by itself.
 */
#include "store/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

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

/* SQLite locks nothing in this file, and keeps it for as long as a connection is open. With NORMAL
 * it still syncs around each checkpoint, so a commit is always either in the log or safe. */
bool store_defer_syncs(Store *store, GError **error)
{
    if (store_is_shared_by_hosts(store)) {
        return true;
    }
    const char *path = sqlite3_filename_wal(sqlite3_db_filename(store->db, "main"));
    store->log_file = open(path, O_RDWR | O_CLOEXEC);
    return store->log_file >= 0
               ? sql_script(store, "PRAGMA synchronous = NORMAL", error)
               : fail(error, ERROR_FAILED, "cannot open %s: %s", path, g_strerror(errno));
}

bool store_sync(const Store *store, GError **error)
{
    return store->log_file < 0 || fdatasync(store->log_file) == 0 ||
           fail(error, errno == ENOSPC ? ERROR_FULL : ERROR_FAILED,
                "the disk did not take the write: %s", g_strerror(errno));
}
