#include "store/history_lock.h"

#include "store/pending.h"
#include "store/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

struct HistoryLock {
    int fd;
};

void history_lock_release(HistoryLock *lock)
{
    /* Explicit, because a child between fork and exec shares the descriptor. */
    flock(lock->fd, LOCK_UN);
    close(lock->fd);
    g_free(lock);
}

/* NULL without an error if it is held, and `mode` says not to wait. */
static HistoryLock *take(Store *store, int mode, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(sqlite3_db_filename(store->db, "main"));
    g_autofree char *path = g_build_filename(directory, "history.lock", NULL);
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        return fail_null(error, ERROR_FAILED, "cannot open %s: %s", path, g_strerror(errno));
    }
    g_autoptr(HistoryLock) lock = g_memdup2(&(HistoryLock){fd}, sizeof(HistoryLock));
    if (TEMP_FAILURE_RETRY(flock(fd, mode)) != 0) {
        return errno == EWOULDBLOCK
                   ? NULL
                   : fail_null(error, ERROR_FAILED, "cannot lock %s: %s", path, g_strerror(errno));
    }
    return pending_resolve(store, error) ? g_steal_pointer(&lock) : NULL;
}

HistoryLock *store_lock_history(Store *store, GError **error)
{
    return take(store, LOCK_EX, error);
}

bool store_bury_dead_import(Store *store, GError **error)
{
    PendingState state;
    g_autoptr(GError) failure = NULL;
    if (pending_read_state(store, &state, &failure) && state != PENDING_NONE) {
        G_GNUC_UNUSED g_autoptr(HistoryLock) lock = take(store, LOCK_EX | LOCK_NB, &failure);
    }
    return propagate_if_set(error, &failure);
}
