#include "host/locks.h"

#include "base/files.h"
#include "host/devices.h"
#include "host/team.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * Red Hat's /run/lock is root's alone, and a service or a container may have its own /tmp. So a
 * device is locked in each of these places that we can use: any two processes have one in common.
 */
enum { MAX_PLACES = 2 };
static const char *const shared_places[MAX_PLACES + 1] = {"/run/lock", "/dev/shm", NULL};

typedef struct {
    int fds[MAX_PLACES];
    size_t count;
} Files;

struct Lock {
    Files files;
    Workspace *holder; /* if it is that job's device_lock */
    Lock *added_gpu;   /* which may have one too */
};

static void unlock(Lock *lock)
{
    g_clear_pointer(&lock->added_gpu, lock_release);
    for (size_t i = 0; i < lock->files.count; i++) {
        /* Explicit, because a child between fork and exec shares the descriptor. */
        flock(lock->files.fds[i], LOCK_UN);
        close(lock->files.fds[i]);
    }
    lock->files.count = 0;
}

void lock_release(Lock *lock)
{
    if (lock->holder) {
        lock->holder->device_lock = NULL;
        g_clear_pointer(&lock->holder->team, team_free);
    }
    unlock(lock);
    g_free(lock);
}

/* NFS locks only a file that is open for writing, so every user may write it. */
static int open_file(const char *path)
{
    const mode_t mode = 0666;
    const int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    /* In a sticky directory O_CREAT is refused on another user's file, even though it exists. */
    const int made = open(path, flags | O_RDWR | O_CREAT | O_EXCL, mode);
    if (made >= 0) {
        fchmod(made, mode); /* whatever the umask; a file system without modes needs none */
        return made;
    }
    if (errno != EEXIST) {
        return -1;
    }
    const int writable = open(path, flags | O_RDWR);
    if (writable >= 0) {
        return writable;
    }
    /* A read-only one may be held now, so it must not be replaced. Its owner can open it up. */
    const int readable = open(path, flags | O_RDONLY);
    struct stat status;
    const bool is_opened_up = readable >= 0 && fstat(readable, &status) == 0 &&
                              status.st_nlink == 1 && status.st_size == 0 &&
                              fchmod(readable, mode) == 0;
    const int reopened = is_opened_up ? open(path, flags | O_RDWR) : -1;
    if (reopened < 0) {
        return readable;
    }
    close(readable);
    return reopened;
}

static Lock *open_files(const char *const *places, const char *name, GError **error)
{
    g_autoptr(Lock) lock = g_new0(Lock, 1);
    for (const char *const *place = places; *place; place++) {
        g_autofree char *path = g_strdup_printf("%s/warptrend-%s", *place, name);
        const int fd = open_file(path);
        const bool is_closed_to_us = errno == EACCES || errno == EROFS || errno == ENOENT;
        if (fd >= 0) {
            lock->files.fds[lock->files.count++] = fd;
        } else if (!is_closed_to_us || (!place[1] && lock->files.count == 0)) {
            return fail_null(error, ERROR_FAILED,
                             "cannot open %s: %s; set WARPTREND_LOCK_DIR to a directory that every "
                             "user of this host can write",
                             path, g_strerror(errno));
        }
    }
    return g_steal_pointer(&lock);
}

/* Without a directory, in the host's. The error is ERROR_CONFLICT if another holds it. */
static Lock *try_lock(const char *directory, const char *name, int mode, GError **error)
{
    const char *chosen = directory ? directory : g_getenv("WARPTREND_LOCK_DIR");
    const char *const own_place[] = {chosen, NULL};
    g_autoptr(Lock) lock = open_files(chosen && *chosen ? own_place : shared_places, name, error);
    for (size_t i = 0; lock && i < lock->files.count; i++) {
        if (flock(lock->files.fds[i], mode | LOCK_NB) == 0) {
            continue;
        }
        return errno == EWOULDBLOCK
                   ? fail_null(error, ERROR_CONFLICT, "a warptrend job is using it")
                   : fail_null(error, ERROR_FAILED, "cannot lock warptrend-%s: %s", name,
                               g_strerror(errno));
    }
    return g_steal_pointer(&lock);
}

/* Asks again and again, because a blocking flock could not be cancelled. */
static Lock *acquire(Workspace *workspace, const char *directory, const char *name, int mode,
                     const char **waiting_for, GError **error)
{
    const double pause = 0.05;
    for (;;) {
        g_autoptr(GError) refusal = NULL;
        Lock *lock = try_lock(directory, name, mode, &refusal);
        if (lock || error_code(refusal) != ERROR_CONFLICT) {
            propagate_if_set(error, &refusal);
            return lock;
        }
        if (*waiting_for) {
            workspace_say(workspace, "waiting for another warptrend job to finish with %s",
                          *waiting_for);
            *waiting_for = NULL;
        }
        if (!workspace_sleep(workspace, pause, error)) {
            return NULL;
        }
    }
}

/* Whoever waits holds the turnstile, so neither a long queue nor a run of builds can starve it. */
static Lock *take(Workspace *workspace, const char *device, int mode, bool *had_to_wait,
                  GError **error)
{
    const char *waiting_for = device;
    g_autofree char *turnstile_name = g_strconcat(device, ".next", NULL);
    g_autofree char *name = g_strconcat(device, ".lock", NULL);
    g_autoptr(Lock) turnstile =
        acquire(workspace, NULL, turnstile_name, LOCK_EX, &waiting_for, error);
    g_autoptr(Lock) lock =
        turnstile ? acquire(workspace, NULL, name, mode, &waiting_for, error) : NULL;
    if (!lock) {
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
        const Files cpu = lock->files;
        lock->files = lock->added_gpu->files;
        lock->added_gpu->files = cpu;
        g_clear_pointer(&lock->added_gpu, lock_release);
    }
}

static int by_uuid(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* A job waits only for a GPU that sorts after all that it holds, so waits cannot form a circle.
 * The order is of UUIDs, because two processes may number the GPUs differently. */
bool lock_gpus(Workspace *workspace, const char *const *uuids, GError **error)
{
    const guint count = g_strv_length((char **)uuids);
    g_autofree const char **sorted =
        (const char **)g_memdup2((const void *)uuids, count * sizeof *uuids);
    qsort((void *)sorted, count, sizeof *sorted, by_uuid);
    Lock *last = workspace->device_lock;
    unlock(last);
    for (guint i = 0; last && i < count; i++) {
        last->added_gpu = take(workspace, sorted[i], LOCK_EX, NULL, error);
        last = last->added_gpu;
    }
    return last != NULL;
}

Lock *lock_for_building(Workspace *workspace, GError **error)
{
    return take(workspace, "cpu", LOCK_SH, NULL, error);
}

Lock *lock_in_data(Workspace *workspace, const char *name, const char *waiting_for, GError **error)
{
    g_autofree char *directory = g_build_filename(workspace->files_directory, "locks", NULL);
    g_autofree char *file = g_strconcat(name, ".lock", NULL);
    return make_directory(directory, error)
               ? acquire(workspace, directory, file, LOCK_EX, &waiting_for, error)
               : NULL;
}

Lock *lock_try_device(const char *device, GError **error)
{
    g_autofree char *name = g_strconcat(device, ".lock", NULL);
    return try_lock(NULL, name, LOCK_EX, error);
}
