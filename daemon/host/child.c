#include "host/child.h"

#include "base/secrets.h"
#include "host/job_user.h"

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
enum { STDOUT, STDERR, STREAMS };

/* Shared with the thread that waits for its exit, so reference counted. */
struct Child {
    GPid pid;
    pid_t parent;
    int exit_event;
    int lifeline[2]; /* a pipe that only this process can write, and so closes when it dies */
    GMutex lock;     /* keeps the pid from being reused while it is signalled */
    bool keeps_user;
    bool has_exited;
    int wait_status;
    struct timespec *started; /* written by the child, just before exec */
    struct timespec ended;
    int pipes[STREAMS];
    size_t max_stdout;
    GString *output;
    GString *log;
    bool log_was_cut;
};

static _Thread_local unsigned kills;

unsigned child_count_kills(void)
{
    return kills;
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
    if (child->started != MAP_FAILED) {
        munmap(child->started, sizeof *child->started);
    }
    g_mutex_clear(&child->lock);
    g_string_free(child->output, true);
    g_string_free(child->log, true);
}

static bool make_lifeline(Child *child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    /* Above the descriptors that the child is given. */
    child->lifeline[0] = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1 + MAX_FDS);
    child->lifeline[1] = ends[1];
    close(ends[0]);
    return child->lifeline[0] >= 0;
}

/* The parent-death signal reaches no grandchild. This has the kernel kill the whole group. */
static void hold_lifeline(int fd)
{
    fcntl(fd, F_SETFD, 0);
    fcntl(fd, F_SETOWN, -getpid());
    fcntl(fd, F_SETSIG, SIGKILL);
    fcntl(fd, F_SETFL, O_ASYNC);
}

static void enter_child(void *data)
{
    const Child *child = data;
    setpgid(0, 0);
    if (!child->keeps_user && !job_user_become()) {
        _exit(EXIT_FAILURE);
    }
    hold_lifeline(child->lifeline[0]);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != child->parent) {
        _exit(EXIT_FAILURE);
    }
    (void)signal(SIGPIPE, SIG_DFL);
    clock_gettime(CLOCK_MONOTONIC, child->started);
}

static void *await_exit(void *data)
{
    Child *child = data;
    siginfo_t info;
    while (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
    clock_gettime(CLOCK_MONOTONIC, &child->ended);
    g_mutex_lock(&child->lock);
    kill(-child->pid, SIGKILL); /* whatever it left behind */
    waitpid(child->pid, &child->wait_status, 0);
    child->has_exited = true;
    eventfd_write(child->exit_event, 1);
    g_mutex_unlock(&child->lock);
    g_atomic_rc_box_release_full(child, child_clear);
    return NULL;
}

Child *child_start(const ChildSpec *spec, GError **error)
{
    static const int target_fds[MAX_FDS] = {3, 4, 5, 6, 7, 8, 9, 10};
    g_assert(spec->fd_count <= MAX_FDS);
    Child *child = g_atomic_rc_box_new(Child);
    *child = (Child){
        .parent = getpid(),
        .keeps_user = spec->keeps_user,
        .exit_event = eventfd(0, EFD_CLOEXEC),
        .started = mmap(NULL, sizeof(struct timespec), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        .lifeline = {-1, -1},
        .pipes = {-1, -1},
        .max_stdout = spec->max_stdout,
        .output = g_string_new(NULL),
        .log = g_string_new(NULL),
    };
    g_mutex_init(&child->lock);
    g_auto(GStrv) environment = spec->environment ? NULL : child_environment();
    const GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_CLOEXEC_PIPES;
    const bool can_start =
        (child->exit_event >= 0 && child->started != MAP_FAILED && make_lifeline(child)) ||
        fail(error, ERROR_FAILED, "cannot start %s: %s", spec->argv[0], g_strerror(errno));
    if (!can_start ||
        !g_spawn_async_with_pipes_and_fds(
            spec->directory, spec->argv,
            (const char *const *)(spec->environment ? spec->environment : environment), flags,
            enter_child, child, -1, -1, -1, spec->fds, spec->fds ? target_fds : NULL,
            spec->fd_count, &child->pid, NULL, &child->pipes[STDOUT], &child->pipes[STDERR],
            error)) {
        g_atomic_rc_box_release_full(child, child_clear);
        return NULL;
    }
    for (int stream = 0; stream < STREAMS; stream++) {
        fcntl(child->pipes[stream], F_SETFL, O_NONBLOCK);
    }
    g_thread_unref(g_thread_new("child", await_exit, g_atomic_rc_box_acquire(child)));
    return child;
}

static void keep_output(Child *child, int stream, const char *bytes, gssize size)
{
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
    for (int stream = 0; stream < STREAMS; stream++) {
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
    for (int64_t left; (left = deadline - g_get_monotonic_time()) > 0;) {
        struct pollfd fds[] = {
            [CANCEL] = {.fd = cancel_fd, .events = POLLIN},
            [READABLE] = {.fd = fd, .events = POLLIN},
            [EXIT] = {.fd = child->exit_event, .events = POLLIN},
            {.fd = child->pipes[STDOUT], .events = POLLIN},
            {.fd = child->pipes[STDERR], .events = POLLIN},
        };
        poll(fds, G_N_ELEMENTS(fds), (int)MIN(left / 1000 + 1, G_MAXINT));
        drain(child);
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
    return process > 0 && getpgid(process) == child->pid;
}

void child_kill(Child *child)
{
    g_mutex_lock(&child->lock);
    kills += !child->has_exited || WIFSIGNALED(child->wait_status);
    if (!child->has_exited) {
        kill(-child->pid, SIGKILL);
        kill(child->pid, SIGKILL); /* in case it has left its group */
    }
    g_mutex_unlock(&child->lock);
    /* A process inside a hung driver cannot die; its thread reaps it if it ever does. */
    if (child_wait(child, -1, KILL_WAIT_SECONDS, NULL) != CHILD_EXITED) {
        say("process %d is still there %d s after SIGKILL", child->pid, KILL_WAIT_SECONDS);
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

char *child_describe_exit(const Child *child)
{
    if (WIFSIGNALED(child->wait_status)) {
        const int number = WTERMSIG(child->wait_status);
        return g_strdup_printf("killed by signal %d (%s)", number, g_strsignal(number));
    }
    return g_strdup_printf("exited with status %d", child_exit_code(child));
}

double child_wall_time(const Child *child)
{
    return (double)(child->ended.tv_sec - child->started->tv_sec) * 1e9 +
           (double)(child->ended.tv_nsec - child->started->tv_nsec);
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

GString *child_output(const char *const *argv, const char *directory, GCancellable *cancellable,
                      GError **error)
{
    enum { MAX_SECONDS = 600, MAX_OUTPUT = 256 << 20 };
    const ChildSpec spec = {.argv = argv, .directory = directory, .max_stdout = MAX_OUTPUT};
    g_autoptr(Child) child = child_run(&spec, MAX_SECONDS, cancellable, error);
    if (!child) {
        return NULL;
    }
    const GString *output = child_stdout(child);
    if (!output) {
        return fail_null(error, ERROR_TOO_LARGE, "%s printed too much", argv[0]);
    }
    if (child_exit_code(child) != 0) {
        g_autofree char *log = child_take_log(child);
        g_autofree char *end = child_describe_exit(child);
        return *log ? fail_null(error, ERROR_FAILED, "%s", log)
                    : fail_null(error, ERROR_FAILED, "%s %s", argv[0], end);
    }
    return g_string_new_len(output->str, (gssize)output->len);
}
