#include "host/locks.h"

#include "base/files.h"
#include "host/devices.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct Lock {
    int fd;
    Workspace *holder; /* if it is that job's device_lock */
    Lock *added_gpu;
};

void lock_release(Lock *lock)
{
    if (lock->holder) {
        lock->holder->device_lock = NULL;
    }
    g_clear_pointer(&lock->added_gpu, lock_release);
    /* Explicit, because a child between fork and exec shares the descriptor. */
    flock(lock->fd, LOCK_UN);
    close(lock->fd);
    g_free(lock);
}

static Lock *open_lock_in(const char *directory, const char *name, const char *suffix,
                          GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/warptrend-%s.%s", directory, name, suffix);
    /* In a sticky directory O_CREAT is refused on another user's file, even though it exists. */
    const int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW;
    int fd = open(path, flags | O_CREAT | O_EXCL, 0444);
    if (fd >= 0) {
        fchmod(fd, 0444); /* whatever the umask */
    } else if (errno == EEXIST) {
        fd = open(path, flags);
    }
    if (fd < 0) {
        return fail_null(error, ERROR_FAILED,
                         "cannot open %s: %s; set WARPTREND_LOCK_DIR to a directory that every "
                         "user of this host can write",
                         path, g_strerror(errno));
    }
    return g_memdup2(&(Lock){.fd = fd}, sizeof(Lock));
}

static Lock *open_lock(const char *device, const char *suffix, GError **error)
{
    const char *directory = g_getenv("WARPTREND_LOCK_DIR");
    return open_lock_in(directory && *directory ? directory : "/run/lock", device, suffix, error);
}

/* Asks again and again, because a blocking flock could not be cancelled. */
static bool acquire(Workspace *workspace, const Lock *lock, int mode, const char **waiting_for,
                    GError **error)
{
    const double pause = 0.05;
    while (flock(lock->fd, mode | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) {
            return fail(error, ERROR_FAILED, "cannot lock the device: %s", g_strerror(errno));
        }
        if (*waiting_for) {
            workspace_say(workspace, "waiting for another warptrend job to finish with %s",
                          *waiting_for);
            *waiting_for = NULL;
        }
        if (!workspace_sleep(workspace, pause, error)) {
            return false;
        }
    }
    return true;
}

/* Whoever waits holds the turnstile, so neither a long queue nor a run of builds can starve it. */
static Lock *take(Workspace *workspace, const char *device, int mode, bool *had_to_wait,
                  GError **error)
{
    const char *waiting_for = device;
    g_autoptr(Lock) turnstile = open_lock(device, "next", error);
    g_autoptr(Lock) lock = turnstile ? open_lock(device, "lock", error) : NULL;
    if (!lock || !acquire(workspace, turnstile, LOCK_EX, &waiting_for, error) ||
        !acquire(workspace, lock, mode, &waiting_for, error)) {
        return NULL;
    }
    if (had_to_wait && !waiting_for) {
        *had_to_wait = true;
    }
    return g_steal_pointer(&lock);
}

Lock *lock_device(Workspace *workspace, GError **error)
{
    workspace->device_lock = take(workspace, device_uuid(workspace->device), LOCK_EX, NULL, error);
    if (workspace->device_lock) {
        workspace->device_lock->holder = workspace;
    }
    return workspace->device_lock;
}

/* Always in this order: no job waits for the CPU while it holds a GPU. */
bool lock_add_gpu(Workspace *workspace, const char *uuid, bool *had_to_wait, GError **error)
{
    workspace->device_lock->added_gpu = take(workspace, uuid, LOCK_EX, had_to_wait, error);
    return workspace->device_lock->added_gpu != NULL;
}

void lock_drop_gpu(Workspace *workspace)
{
    if (workspace->device_lock) {
        g_clear_pointer(&workspace->device_lock->added_gpu, lock_release);
    }
}

void lock_keep_only_gpu(Workspace *workspace)
{
    Lock *lock = workspace->device_lock;
    if (lock->added_gpu) {
        const int cpu = lock->fd;
        lock->fd = lock->added_gpu->fd;
        lock->added_gpu->fd = cpu;
        g_clear_pointer(&lock->added_gpu, lock_release);
    }
}

Lock *lock_for_building(Workspace *workspace, GError **error)
{
    return take(workspace, "cpu", LOCK_SH, NULL, error);
}

Lock *lock_in_data(Workspace *workspace, const char *name, const char *waiting_for, GError **error)
{
    g_autofree char *directory = g_build_filename(workspace->files_directory, "locks", NULL);
    g_autoptr(Lock) lock =
        make_directory(directory, error) ? open_lock_in(directory, name, "lock", error) : NULL;
    return lock && acquire(workspace, lock, LOCK_EX, &waiting_for, error) ? g_steal_pointer(&lock)
                                                                          : NULL;
}

Lock *lock_try_device(const char *device, GError **error)
{
    g_autoptr(Lock) lock = open_lock(device, "lock", error);
    if (lock && flock(lock->fd, LOCK_EX | LOCK_NB) != 0) {
        return fail_null(error, ERROR_CONFLICT, "a warptrend job is using it");
    }
    return g_steal_pointer(&lock);
}
