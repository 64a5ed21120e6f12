#include "host/child.h"

#include "base/secrets.h"
#include "host/job_user.h"
#include "host/keeper.h"
#include "host/processes.h"
#include "host/reach.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_FDS = 8, LOG_HALF = 32 << 10, KILL_WAIT_SECONDS = 30 };
enum { LOWEST_OWN_FD = STDERR_FILENO + 1 + MAX_FDS }; /* above those that a child is given */

/* Shared with the thread that waits for its exit, so reference counted. */
struct Child {
    GPid keeper;
    int exit_event;
    int lifeline[2]; /* a pipe that only this process can write, and so closes when it dies */
    GMutex lock;     /* keeps the pid from being reused while it is signalled */
    bool has_exited;
    int wait_status;
    KeeperReport *report;
    int pipes[STREAMS];
    size_t max_stdout;
    GString *output;
    GString *log;
    bool log_was_cut;
    OutputFeed *feed; /* may be NULL */
};

static _Thread_local unsigned kills;

/* Any child of ours that is not among these was left by a keeper that was killed. */
static GHashTable *keepers;
static GMutex keepers_lock;
static GRWLock starting; /* read-locked from a keeper's fork until it is among them */

unsigned child_count_kills(void)
{
    return kills;
}

void child_note_kill(void)
{
    kills++;
}

char **child_environment(void)
{
    /* Git sets these for a hook. With them, any git in any directory works on that repository. */
    const char *const repository_variables[] = {
        "GIT_DIR",
        "GIT_COMMON_DIR",
        "GIT_WORK_TREE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_QUARANTINE_PATH",
        "GIT_NAMESPACE",
        "GIT_PREFIX",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_SHALLOW_FILE",
        "GIT_GRAFT_FILE",
        "GIT_REPLACE_REF_BASE",
        "GIT_CONFIG",
    };
    char **environment = job_user_environment(environment_without_secrets());
    for (size_t i = 0; i < G_N_ELEMENTS(repository_variables); i++) {
        environment = g_environ_unsetenv(environment, repository_variables[i]);
    }
    return environment;
}

/* Orders this thread's use of the child after the other's. */
static void synchronize(Child *child)
{
    g_mutex_lock(&child->lock);
    g_mutex_unlock(&child->lock);
}

static void child_clear(void *memory)
{
    Child *child = memory;
    synchronize(child);
    const int fds[] = {child->exit_event, child->pipes[STDOUT], child->pipes[STDERR],
                       child->lifeline[0], child->lifeline[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        if (fds[i] >= 0) {
            close(fds[i]);
        }
    }
    if (child->report != MAP_FAILED) {
        munmap(child->report, sizeof *child->report);
    }
    g_mutex_clear(&child->lock);
    g_string_free(child->output, true);
    g_string_free(child->log, true);
    g_clear_pointer(&child->feed, output_feed_free);
}

static bool make_lifeline(Child *child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    child->lifeline[0] = fcntl(ends[0], F_DUPFD_CLOEXEC, LOWEST_OWN_FD);
    child->lifeline[1] = ends[1];
    close(ends[0]);
    return child->lifeline[0] >= 0;
}

static void enter_child(void *spec)
{
    keeper_start(spec);
}

static void note_keeper(pid_t keeper, bool is_alive)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&keepers_lock);
    if (!keepers) {
        keepers = g_hash_table_new(NULL, NULL);
    }
    if (is_alive) {
        g_hash_table_add(keepers, GINT_TO_POINTER(keeper));
    } else {
        g_hash_table_remove(keepers, GINT_TO_POINTER(keeper));
    }
}

static bool is_keeper(pid_t process)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&keepers_lock);
    return g_hash_table_contains(keepers, GINT_TO_POINTER(process));
}

/* Before Linux 6.12 a child can kill its keeper, whose work then falls to us. */
static void kill_strays(void)
{
    for (;;) {
        g_rw_lock_writer_lock(&starting);
        const pid_t stray = processes_kill_children(is_keeper);
        g_rw_lock_writer_unlock(&starting);
        if (!stray) {
            return;
        }
        TEMP_FAILURE_RETRY(waitpid(stray, NULL, __WALL));
    }
}

static void *await_exit(void *data)
{
    Child *child = data;
    siginfo_t info = {0};
    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child->keeper, &info, WEXITED | WNOWAIT));
    if (info.si_code != CLD_EXITED) {
        kill_strays();
    }
    g_mutex_lock(&child->lock);
    waitpid(child->keeper, &child->wait_status, 0);
    note_keeper(child->keeper, false);
    if (child->report->has_ended) {
        child->wait_status = child->report->wait_status;
    }
    child->has_exited = true;
    eventfd_write(child->exit_event, 1);
    g_mutex_unlock(&child->lock);
    g_atomic_rc_box_release_full(child, child_clear);
    return NULL;
}

/* Where the usual place is above something hidden, Landlock lets nothing be made in it. */
static char **environment_for(const ChildSpec *spec)
{
    char **environment = spec->environment ? g_strdupv(spec->environment) : child_environment();
    const char *given = g_environ_getenv(environment, "TMPDIR");
    const char *scratch = reach_scratch();
    if (scratch && confinement_is_coarse() && reach_has_limits_under(given ? given : "/tmp")) {
        return g_environ_setenv(environment, "TMPDIR", scratch, true);
    }
    return environment;
}

/* `input` may be -1. */
static bool spawn(Child *child, const ChildSpec *spec, int input, GError **error)
{
    static const int target_fds[MAX_FDS] = {3, 4, 5, 6, 7, 8, 9, 10};
    g_assert(spec->fd_count <= MAX_FDS);
    const bool is_confined = !spec->is_trusted && !spec->keeps_user;
    g_autoptr(Confinement) confinement =
        is_confined ? confinement_new(spec->directory, LOWEST_OWN_FD, error) : NULL;
    if (is_confined && !confinement) {
        return false;
    }
    g_auto(GStrv) environment = environment_for(spec);
    KeeperSpec keeper = {confinement, spec->keeps_user, child->lifeline[0], child->report};
    const GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_CLOEXEC_PIPES;
    g_autoptr(GRWLockReaderLocker) locker = g_rw_lock_reader_locker_new(&starting);
    if (!g_spawn_async_with_pipes_and_fds(
            spec->directory, spec->argv, (const char *const *)environment, flags, enter_child,
            &keeper, input, spec->stream ? *spec->stream : -1, -1, spec->fds,
            spec->fds ? target_fds : NULL, spec->fd_count, &child->keeper, NULL,
            spec->stream ? NULL : &child->pipes[STDOUT], &child->pipes[STDERR], error)) {
        return false;
    }
    if (child->report->failure) {
        TEMP_FAILURE_RETRY(waitpid(child->keeper, NULL, 0));
        return fail(error, ERROR_UNAVAILABLE, "cannot confine %s: %s", spec->argv[0],
                    g_strerror(child->report->failure));
    }
    note_keeper(child->keeper, true);
    return true;
}

/* From a file, which unlike a pipe takes any amount without a reader. */
static bool spawn_with_input(Child *child, const ChildSpec *spec, GError **error)
{
    if (!spec->input) {
        return spawn(child, spec, spec->stream ? *spec->stream : -1, error);
    }
    const int fd = memfd_create("input", MFD_CLOEXEC);
    const size_t size = strlen(spec->input);
    const bool has_started =
        pwrite(fd, spec->input, size, 0) == (ssize_t)size
            ? spawn(child, spec, fd, error)
            : fail(error, ERROR_FAILED, "cannot start %s: %s", spec->argv[0], g_strerror(errno));
    if (fd >= 0) {
        close(fd);
    }
    return has_started;
}

Child *child_start(const ChildSpec *spec, GError **error)
{
    Child *child = g_atomic_rc_box_new(Child);
    *child = (Child){
        .exit_event = eventfd(0, EFD_CLOEXEC),
        .report = mmap(NULL, sizeof(KeeperReport), PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        .lifeline = {-1, -1},
        .pipes = {-1, -1},
        .max_stdout = spec->max_stdout,
        .output = g_string_new(NULL),
        .log = g_string_new(NULL),
        .feed = spec->listener.tell ? output_feed_new(spec->listener) : NULL,
    };
    g_mutex_init(&child->lock);
    const bool can_start =
        (child->exit_event >= 0 && child->report != MAP_FAILED && make_lifeline(child) &&
         prctl(PR_SET_CHILD_SUBREAPER, 1) == 0) ||
        fail(error, ERROR_FAILED, "cannot start %s: %s", spec->argv[0], g_strerror(errno));
    if (!can_start || !spawn_with_input(child, spec, error)) {
        g_atomic_rc_box_release_full(child, child_clear);
        return NULL;
    }
    for (Stream stream = 0; stream < STREAMS; stream++) {
        fcntl(child->pipes[stream], F_SETFL, O_NONBLOCK);
    }
    g_thread_unref(g_thread_new("child", await_exit, g_atomic_rc_box_acquire(child)));
    return child;
}

static void keep_output(Child *child, Stream stream, const char *bytes, gssize size)
{
    if (child->feed) {
        output_feed_add(child->feed, stream, bytes, (size_t)size);
    }
    if (stream == STDOUT && child->max_stdout) {
        if (child->output->len <= child->max_stdout) {
            g_string_append_len(child->output, bytes, size);
        }
        return;
    }
    g_string_append_len(child->log, bytes, size);
    if (child->log->len > (gsize)2 * LOG_HALF) {
        g_string_erase(child->log, LOG_HALF, (gssize)child->log->len - (gssize)2 * LOG_HALF);
        child->log_was_cut = true;
    }
}

/* Reads what a pipe holds, and no more: a flood must not hide the deadline. */
static void drain(Child *child)
{
    enum { READS = 16 };
    char bytes[1 << 16];
    for (Stream stream = 0; stream < STREAMS; stream++) {
        for (int i = 0; i < READS && child->pipes[stream] >= 0; i++) {
            const ssize_t size = read(child->pipes[stream], bytes, sizeof bytes);
            if (size < 0) {
                break;
            }
            keep_output(child, stream, bytes, size);
            if (size == 0) {
                close(child->pipes[stream]);
                child->pipes[stream] = -1;
            }
        }
    }
}

ChildEvent child_wait(Child *child, int fd, double seconds, GCancellable *cancellable)
{
    enum { CANCEL, READABLE, EXIT };
    const int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    const int cancel_fd = g_cancellable_get_fd(cancellable);
    ChildEvent event = CHILD_TIMED_OUT;
    for (int64_t now; (now = g_get_monotonic_time()) < deadline;) {
        const int64_t wake = child->feed ? MIN(deadline, output_feed_due(child->feed)) : deadline;
        struct pollfd fds[] = {
            [CANCEL] = {.fd = cancel_fd, .events = POLLIN},
            [READABLE] = {.fd = fd, .events = POLLIN},
            [EXIT] = {.fd = child->exit_event, .events = POLLIN},
            {.fd = child->pipes[STDOUT], .events = POLLIN},
            {.fd = child->pipes[STDERR], .events = POLLIN},
        };
        poll(fds, G_N_ELEMENTS(fds), (int)CLAMP((wake - now) / 1000 + 1, 0, G_MAXINT));
        drain(child);
        if (child->feed) {
            output_feed_tend(child->feed, fds[EXIT].revents != 0);
        }
        if (fds[CANCEL].revents || fds[READABLE].revents || fds[EXIT].revents) {
            const ChildEvent from_child = fds[READABLE].revents ? CHILD_READABLE : CHILD_EXITED;
            event = fds[CANCEL].revents ? CHILD_CANCELLED : from_child;
            break;
        }
    }
    if (cancel_fd >= 0) {
        g_cancellable_release_fd(cancellable);
    }
    synchronize(child);
    return event;
}

bool child_has_process(const Child *child, pid_t process)
{
    return process > 0 && process_descends_from(process, child->keeper);
}

static void cut_lifeline(const Child *child)
{
    if (write(child->lifeline[1], "", 1) != 1) {
        kill(child->keeper, SIGKILL);
    }
    kill(child->keeper, SIGCONT); /* in case the child has stopped it */
}

void child_kill(Child *child)
{
    g_mutex_lock(&child->lock);
    kills += !child->has_exited || WIFSIGNALED(child->wait_status);
    if (!child->has_exited) {
        cut_lifeline(child);
    }
    g_mutex_unlock(&child->lock);
    /* A process inside a hung driver cannot die; its thread reaps it if it ever does. */
    if (child_wait(child, -1, KILL_WAIT_SECONDS, NULL) != CHILD_EXITED) {
        say("a child of process %d is still there %d s after SIGKILL", child->keeper,
            KILL_WAIT_SECONDS);
    }
}

void child_free(Child *child)
{
    child_kill(child);
    g_atomic_rc_box_release_full(child, child_clear);
}

int child_exit_code(const Child *child)
{
    return WIFEXITED(child->wait_status) ? WEXITSTATUS(child->wait_status) : -1;
}

char *describe_wait_status(int wait_status)
{
    if (WIFSIGNALED(wait_status)) {
        const int number = WTERMSIG(wait_status);
        return g_strdup_printf("killed by signal %d (%s)", number, g_strsignal(number));
    }
    return g_strdup_printf("exited with status %d", WEXITSTATUS(wait_status));
}

char *child_describe_exit(const Child *child)
{
    return describe_wait_status(child->wait_status);
}

double child_wall_time(const Child *child)
{
    const KeeperReport *report = child->report;
    return (double)(report->ended.tv_sec - report->started.tv_sec) * 1e9 +
           (double)(report->ended.tv_nsec - report->started.tv_nsec);
}

char *child_take_log(Child *child)
{
    if (child->log_was_cut) {
        g_string_insert(child->log, LOG_HALF, "\n[...]\n");
    }
    char *text = g_utf8_make_valid(child->log->str, (gssize)child->log->len);
    g_string_truncate(child->log, 0);
    child->log_was_cut = false;
    return g_strchomp(text);
}

const GString *child_stdout(const Child *child)
{
    return child->output->len <= child->max_stdout ? child->output : NULL;
}

bool child_finish(Child *child, const ChildSpec *spec, ChildEvent event, double seconds,
                  GCancellable *cancellable, GError **error)
{
    const double warning_seconds = 0.5;
    if (event == CHILD_EXITED) {
        return true;
    }
    if (g_cancellable_set_error_if_cancelled(cancellable, error)) {
        return false;
    }
    if (spec->warning_path && g_file_set_contents(spec->warning_path, "", 0, NULL)) {
        child_wait(child, -1, warning_seconds, cancellable);
    }
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT, "%s did not finish within %g s",
                spec->argv[0], seconds);
    return false;
}

Child *child_run(const ChildSpec *spec, double seconds, GCancellable *cancellable, GError **error)
{
    g_autoptr(Child) child = child_start(spec, error);
    if (!child) {
        return NULL;
    }
    const ChildEvent event = child_wait(child, -1, seconds, cancellable);
    return child_finish(child, spec, event, seconds, cancellable, error) ? g_steal_pointer(&child)
                                                                         : NULL;
}

GString *child_output(ChildSpec spec, GCancellable *cancellable, GError **error)
{
    enum { MAX_SECONDS = 600 };
    return child_output_within(spec, MAX_SECONDS, cancellable, error);
}

GString *child_output_within(ChildSpec spec, double seconds, GCancellable *cancellable,
                             GError **error)
{
    enum { MAX_OUTPUT = 256 << 20 };
    spec.max_stdout = MAX_OUTPUT;
    g_autoptr(Child) child = child_run(&spec, seconds, cancellable, error);
    if (!child) {
        return NULL;
    }
    const GString *output = child_stdout(child);
    if (!output) {
        return fail_null(error, ERROR_TOO_LARGE, "%s printed too much", spec.argv[0]);
    }
    if (child_exit_code(child) != 0) {
        g_autofree char *log = child_take_log(child);
        g_autofree char *end = child_describe_exit(child);
        return *log ? fail_null(error, ERROR_FAILED, "%s", log)
                    : fail_null(error, ERROR_FAILED, "%s %s", spec.argv[0], end);
    }
    return g_string_new_len(output->str, (gssize)output->len);
}
