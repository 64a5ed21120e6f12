#include "host/keeper.h"

#include "host/job_user.h"
#include "host/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Shell scripts redirect those below it. */
enum { LOWEST_PRIVATE_FD = 11 };

/* Two pipes that nothing is written to: the keeper speaks by closing them. */
typedef struct {
    pid_t keeper;
    int alive[2];
    int preparing[2];
} Ties;

G_GNUC_NORETURN static void report_failure(const KeeperSpec *spec)
{
    spec->report->failure = errno;
    _exit(EXIT_FAILURE);
}

/* Should the keeper be killed along with us, this has the kernel kill the child's group. */
static bool tie_to_keeper(const Ties *ties)
{
    const int fd = fcntl(ties->alive[0], F_DUPFD, LOWEST_PRIVATE_FD);
    return fd >= 0 && fcntl(fd, F_SETOWN, -getpid()) == 0 && fcntl(fd, F_SETSIG, SIGKILL) == 0 &&
           fcntl(fd, F_SETFL, O_ASYNC) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
           getppid() == ties->keeper;
}

static bool give_up_rights(const KeeperSpec *spec)
{
    if (spec->confinement) {
        return confinement_enter_child(spec->confinement);
    }
    return spec->keeps_user || job_user_become();
}

static void become_child(const KeeperSpec *spec, const Ties *ties, const sigset_t *mask)
{
    close(ties->alive[1]);
    close(ties->preparing[1]);
    if (setpgid(0, 0) != 0 || !give_up_rights(spec) || !tie_to_keeper(ties) ||
        signal(SIGPIPE, SIG_DFL) == SIG_ERR) {
        report_failure(spec);
    }
    /* The keeper's preparations must not count as the child's time. */
    char nothing;
    if (read(ties->preparing[0], &nothing, 1) != 0 || sigprocmask(SIG_SETMASK, mask, NULL) != 0) {
        report_failure(spec);
    }
    clock_gettime(CLOCK_MONOTONIC, &spec->report->started);
}

/* Reaps the orphans that have ended, but leaves the child, whose number names its group. */
static bool has_ended(pid_t child)
{
    for (;;) {
        siginfo_t info = {0};
        if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 ||
            info.si_pid == child) {
            return true;
        }
        if (info.si_pid == 0) {
            return false;
        }
        waitpid(info.si_pid, NULL, __WALL);
    }
}

/* Until the child has ended, or must. */
static void watch(const KeeperSpec *spec, pid_t child, int deaths, int mounts)
{
    enum { DEATHS, LIFELINE, MOUNTS };
    struct pollfd fds[] = {
        [DEATHS] = {.fd = deaths, .events = POLLIN},
        [LIFELINE] = {.fd = spec->lifeline, .events = POLLIN},
        [MOUNTS] = {.fd = mounts, .events = POLLPRI},
    };
    while (!has_ended(child)) {
        struct signalfd_siginfo death;
        if (TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1)) < 0 || fds[LIFELINE].revents ||
            (fds[MOUNTS].revents && !confinement_mend(spec->confinement)) ||
            (fds[DEATHS].revents && read(deaths, &death, sizeof death) < 0)) {
            return;
        }
    }
}

/* Each one that dies leaves us its own children. */
static void kill_orphans(void)
{
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
        if (reaped == 0) {
            const pid_t killed = processes_kill_children(NULL);
            waitpid(killed ? killed : -1, NULL, __WALL);
        }
    }
}

G_GNUC_NORETURN static void keep(const KeeperSpec *spec, pid_t child, const Ties *ties)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    const int deaths = signalfd(-1, &signals, 0);
    if (deaths < 0) {
        spec->report->failure = errno;
    } else {
        const int mounts = spec->confinement ? confinement_watch(spec->confinement) : -1;
        /* A copy of a lock or of a pipe's end would hold it open. */
        const int kept[] = {spec->lifeline, deaths, mounts, ties->alive[1], ties->preparing[1]};
        process_close_all_but(kept, G_N_ELEMENTS(kept));
        close(ties->preparing[1]);
        watch(spec, child, deaths, mounts);
    }
    clock_gettime(CLOCK_MONOTONIC, &spec->report->ended);
    kill(-child, SIGKILL);
    kill(child, SIGKILL); /* in case it has left its group */
    spec->report->has_ended = waitpid(child, &spec->report->wait_status, 0) == child;
    kill_orphans();
    _exit(EXIT_SUCCESS);
}

/* Not by prctl(): ASan's version takes a lock, which another thread may have held at the fork. */
static bool take_name(void)
{
    return syscall(SYS_prctl, PR_SET_NAME, "wt-keeper", 0L, 0L, 0L) == 0;
}

void keeper_start(const KeeperSpec *spec)
{
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    Ties ties = {.keeper = getpid()};
    /* What kills us by our group or by our name must leave the keeper to clear up. Its memory is
     * a copy of ours, and so is closed to others. */
    if (sigprocmask(SIG_SETMASK, &all, &mask) != 0 || setpgid(0, 0) != 0 || !take_name() ||
        prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
        (spec->confinement && !confinement_enter_keeper(spec->confinement)) ||
        prctl(PR_SET_DUMPABLE, 0) != 0 || pipe2(ties.alive, O_CLOEXEC) != 0 ||
        pipe2(ties.preparing, O_CLOEXEC) != 0) {
        report_failure(spec);
    }
    const pid_t child = fork();
    if (child < 0) {
        report_failure(spec);
    }
    if (child > 0) {
        keep(spec, child, &ties);
    }
    become_child(spec, &ties, &mask);
}
