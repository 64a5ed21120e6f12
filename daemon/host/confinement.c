#include "host/confinement.h"

#include "host/job_user.h"
#include "host/landlock.h"
#include "host/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif
#define CAPABILITY(name) (UINT64_C(1) << (unsigned)CAP_##name)

/* What root's builds need, in trees that others own. None of them gets past a mount or Landlock. */
static const uint64_t harmless_capabilities =
    CAPABILITY(CHOWN) | CAPABILITY(DAC_OVERRIDE) | CAPABILITY(FOWNER) | CAPABILITY(FSETID) |
    CAPABILITY(SETUID) | CAPABILITY(SETGID) | CAPABILITY(IPC_LOCK) | CAPABILITY(SYS_NICE) |
    CAPABILITY(NET_BIND_SERVICE);
static const uint64_t profiling_capabilities = CAPABILITY(SYS_ADMIN) | CAPABILITY(PERFMON);

typedef enum { BY_NOTHING, BY_MOUNTS, BY_USER_MOUNTS, BY_LANDLOCK } Method;

typedef struct {
    Method method;
    char *reason; /* for BY_NOTHING */
} Kernel;

struct Confinement {
    Method method;
    GPtrArray *rules;
    int *sources;
    char *directory;
    bool needs_directory;
    int ruleset;
    uint64_t capabilities;
};

static bool uses_mounts(Method method)
{
    return method == BY_MOUNTS || method == BY_USER_MOUNTS;
}

static bool enter_namespace(Method method)
{
    return method == BY_MOUNTS ? mounts_unshare() : job_user_become() && mounts_unshare_as_user();
}

/* Ubuntu lets a user make the namespace, but not mount in it. Answers 0 or an errno. */
static int try_mounting(Method method)
{
    Rule rule = {(char *)"/proc", ACCESS_NONE, true};
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    g_ptr_array_add(rules, &rule);
    const pid_t pid = fork();
    if (pid == 0) {
        int source;
        _exit(enter_namespace(method) && mounts_apply(rules, &source) ? 0 : errno);
    }
    int status;
    if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid) {
        return errno;
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static void *examine_kernel(void *memory)
{
    Kernel *kernel = memory;
    if (try_mounting(BY_MOUNTS) == 0) {
        kernel->method = BY_MOUNTS;
        return kernel;
    }
    const int refusal = try_mounting(BY_USER_MOUNTS);
    if (refusal == 0) {
        kernel->method = BY_USER_MOUNTS;
    } else if (landlock_version() >= LANDLOCK_STOPS_TRUNCATING) {
        kernel->method = BY_LANDLOCK;
    } else {
        kernel->reason = g_strdup_printf(
            "the kernel cannot confine measured code: it allows no user namespace (%s), and %s",
            g_strerror(refusal),
            landlock_version() ? "its Landlock is older than Linux 6.2" : "has no Landlock");
    }
    return kernel;
}

static const Kernel *this_kernel(void)
{
    static GOnce once = G_ONCE_INIT;
    static Kernel kernel;
    return g_once(&once, examine_kernel, &kernel);
}

bool confinement_is_available(const char **reason)
{
    if (reason) {
        *reason = this_kernel()->reason;
    }
    return this_kernel()->method != BY_NOTHING;
}

bool confinement_is_coarse(void)
{
    return this_kernel()->method == BY_LANDLOCK;
}

void confinement_free(Confinement *confinement)
{
    if (confinement->ruleset >= 0) {
        close(confinement->ruleset);
    }
    g_clear_pointer(&confinement->rules, g_ptr_array_unref);
    g_free(confinement->sources);
    g_free(confinement->directory);
    g_free(confinement);
}

static bool choose_directory(Confinement *confinement, const char *given, GError **error)
{
    g_autofree char *real = realpath(given ? given : ".", NULL);
    const bool is_reached = real && rules_access(confinement->rules, real) != ACCESS_NONE;
    if (given && real && !is_reached) {
        return fail(error, ERROR_INPUT, "%s is out of a job's reach", given);
    }
    confinement->directory = g_strdup(is_reached ? real : given);
    return true;
}

/* Beside a namespace it has no rules. It keeps the mounts as they are, and processes apart. */
static bool prepare_landlock(Confinement *confinement, int lowest_fd, GError **error)
{
    if (landlock_version() < LANDLOCK_LETS_FILES_MOVE) {
        return true;
    }
    const int ruleset =
        landlock_prepare(confinement->method == BY_LANDLOCK ? confinement->rules : NULL, error);
    if (ruleset < 0) {
        return false;
    }
    confinement->ruleset = fcntl(ruleset, F_DUPFD_CLOEXEC, lowest_fd);
    close(ruleset);
    return confinement->ruleset >= 0 ||
           fail(error, ERROR_FAILED, "cannot keep Landlock's rules: %s", g_strerror(errno));
}

Confinement *confinement_new(const char *directory, int lowest_fd, GError **error)
{
    g_autoptr(Confinement) confinement = g_new(Confinement, 1);
    *confinement = (Confinement){
        .method = this_kernel()->method,
        .rules = reach_rules(error),
        .needs_directory = directory != NULL,
        .ruleset = -1,
        .capabilities =
            harmless_capabilities | (reach_includes_profiling() ? profiling_capabilities : 0),
    };
    if (!confinement->rules || !choose_directory(confinement, directory, error) ||
        !prepare_landlock(confinement, lowest_fd, error)) {
        return NULL;
    }
    confinement->sources = g_new(int, confinement->rules->len);
    return g_steal_pointer(&confinement);
}

/* The old working directory lies under the covers, and would lead past them. */
static bool enter_directory(const Confinement *confinement)
{
    if (confinement->directory && chdir(confinement->directory) == 0) {
        return true;
    }
    return !confinement->needs_directory && chdir("/") == 0;
}

bool confinement_enter_keeper(const Confinement *confinement)
{
    if (!uses_mounts(confinement->method)) {
        return true;
    }
    return enter_namespace(confinement->method) &&
           mounts_apply(confinement->rules, confinement->sources) && enter_directory(confinement);
}

int confinement_watch(const Confinement *confinement)
{
    return uses_mounts(confinement->method) ? open("/proc/self/mounts", O_RDONLY | O_CLOEXEC) : -1;
}

bool confinement_mend(const Confinement *confinement)
{
    return !uses_mounts(confinement->method) || mounts_cover_files(confinement->rules);
}

static bool keep_capabilities(uint64_t kept)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, words) != 0) {
        return false;
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(words); i++) {
        const uint32_t mask = (uint32_t)(kept >> (32 * i));
        words[i].effective &= mask;
        words[i].permitted &= mask;
        words[i].inheritable &= mask;
    }
    return syscall(SYS_capset, &header, words) == 0;
}

/* Or it could type commands into the shell that started us. */
static bool leave_terminal(void)
{
    const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal < 0) {
        return true;
    }
    const bool has_left = ioctl(terminal, TIOCNOTTY) == 0;
    close(terminal);
    return has_left;
}

bool confinement_enter_child(const Confinement *confinement)
{
    if (confinement->method != BY_USER_MOUNTS && !job_user_become()) {
        return false;
    }
    if (confinement->method == BY_NOTHING) {
        return true;
    }
    /* Without new privileges, exec does not give root its capabilities back. */
    return leave_terminal() && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           keep_capabilities(confinement->capabilities) &&
           (confinement->ruleset < 0 || landlock_enter(confinement->ruleset));
}
