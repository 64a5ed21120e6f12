/* A supervised process: confined, with a deadline, and no survivors. */
#ifndef WARPTREND_HOST_CHILD_H
#define WARPTREND_HOST_CHILD_H

#include "host/output_feed.h"

typedef struct Child Child;

typedef struct {
    const char *const *argv;
    const char *directory; /* NULL for ours */
    char **environment;    /* NULL for child_environment() */
    const int *fds;        /* become its descriptors 3, 4, ... */
    size_t fd_count;
    const char *input; /* its stdin, or NULL */
    const int *stream; /* if set, this descriptor is both its stdin and its stdout */
    size_t max_stdout; /* bytes of stdout to keep apart; with 0 it joins stderr in the log */
    bool is_trusted;   /* and so not confined: for a program in which no job has a say */
    bool keeps_user;   /* even if jobs have one of their own. It is then trusted too */
    /* If it runs out of time, this file is made a moment before the kill. May be NULL. */
    const char *warning_path;
    OutputListener listener; /* if set, it is also told the output, during waits for the child */
} ChildSpec;

typedef enum { CHILD_EXITED, CHILD_READABLE, CHILD_TIMED_OUT, CHILD_CANCELLED } ChildEvent;

/* Ours, less our secrets and what ties git to one repository. */
char **child_environment(void);

/* It has the reach of the thread that starts it, and dies with this process. */
Child *child_start(const ChildSpec *spec, GError **error);

/* Gathers its output until something happens. `fd` may be -1, and `cancellable` NULL. */
ChildEvent child_wait(Child *child, int fd, double seconds, GCancellable *cancellable);

/* Whether a process is it, or was started by it. */
bool child_has_process(const Child *child, pid_t process);

/* Kills it and all that it started, and waits until they have gone. */
void child_kill(Child *child);

/* How many children of this thread had to be killed, or died of a signal. */
unsigned child_count_kills(void);

/* The same for a process that a child has started for us. */
void child_note_kill(void);

void child_free(Child *child);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Child, child_free)

/* Once it has exited. The code is -1 after a signal. */
int child_exit_code(const Child *child);
char *child_describe_exit(const Child *child);
char *describe_wait_status(int wait_status);
double child_wall_time(const Child *child); /* ns, from exec to exit */

/* What it has written since the last call, as UTF-8; the middle of a flood is left out. */
char *child_take_log(Child *child);

/* NULL if it wrote more than max_stdout. */
const GString *child_stdout(const Child *child);

/* Runs a child to its end. A timeout and a cancellation are errors; its exit code is not. */
Child *child_run(const ChildSpec *spec, double seconds, GCancellable *cancellable, GError **error);

/* The end of child_run, for a caller that has done the waiting and last saw `event`. */
bool child_finish(Child *child, const ChildSpec *spec, ChildEvent event, double seconds,
                  GCancellable *cancellable, GError **error);

/* The stdout of a program that must succeed. */
GString *child_output(ChildSpec spec, GCancellable *cancellable, GError **error);
GString *child_output_within(ChildSpec spec, double seconds, GCancellable *cancellable,
                             GError **error);

#endif
