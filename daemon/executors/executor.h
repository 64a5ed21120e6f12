/*
 * An executor gets a device from an existing engine, and starts `warptrend agent` beside it, with a
 * conduit on its standard input and output. Each type is one file and one row.
 */
#ifndef WARPTREND_EXECUTORS_EXECUTOR_H
#define WARPTREND_EXECUTORS_EXECUTOR_H

#include "base/base.h"

typedef struct ExecutorType ExecutorType;

/* It never changes, so threads share it. They only read `settings`, and take no reference. */
typedef struct {
    const ExecutorType *type;
    char *name;     /* "lab" or "ssh://gpu7"; "" for `executor: slurm` */
    Json *settings; /* its entry in the configuration */
} Executor;

typedef enum {
    ALLOCATION_ABSENT, /* the engine knows none of that name */
    ALLOCATION_PENDING,
    ALLOCATION_READY,
    ALLOCATION_LOST,   /* through no fault of the job's, which may start again */
    ALLOCATION_FAILED, /* in a way that would only happen again */
} AllocationState;

/* What an engine holds for one job. In it runs `warptrend agent --hold NAME`. */
typedef struct {
    const Executor *executor;
    GCancellable *cancellable; /* may be NULL */
    /* Lowercase letters, digits and dashes, at most 63. A restarted daemon makes the same one. */
    char *name;
    bool needs_gpu;

    /* From the engine. */
    char *id;
    AllocationState state;
    /* Pending: the engine's reason. Lost: its word for the ending, such as "PREEMPTED". Failed: the
     * job's whole error. */
    char *reason;
} Allocation;

/* Sets its state and reason. */
void allocation_note(Allocation *allocation, AllocationState state, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

struct ExecutorType {
    const char *name;       /* in the configuration */
    const char *engine;     /* for people: "Slurm" */
    const char *unit;       /* what the engine calls an allocation: "job" */
    const char *keys;       /* of its settings, between spaces, beside "name" and "type" */
    const char *needed_key; /* may be NULL */
    bool is_contained;      /* so that measured code needs no confinement of ours */

    /* The command whose standard input and output lead to the agent. */
    char **(*stream_command)(const Allocation *allocation);

    /* The one command or step that puts this version of warptrend there, as a sentence. */
    char *(*describe_remedy)(const Executor *executor);

    /* Takes over the environment of the engine's programs, and answers it changed. May be NULL. */
    char **(*adjust_environment)(char **environment);

    /* The rest are NULL where the machine is always there. An error is the engine's. */

    bool (*offers_gpu)(const Executor *executor);

    /* Asks for it, in place of any that has ended, and sets its id. If the engine has no room for
     * the request yet, it is pending with no id, and is asked for again. */
    bool (*request)(Allocation *allocation, GError **error);

    /* Sets the id, state and reason of the newest of that name. */
    bool (*look)(Allocation *allocation, GError **error);

    /* It is no error if there is none. */
    bool (*release)(const Executor *executor, const char *name, GError **error);

    /* The names of those that are still to be released. Others' may be among them. */
    char **(*list)(const Executor *executor, GCancellable *cancellable, GError **error);
};

extern const ExecutorType ssh_executor, slurm_executor, kubernetes_executor;

/* NULL if there is none of that name. */
const ExecutorType *executor_type_find(const char *name);

/* Whether its machine is always there, so that it has no allocations. */
bool executor_is_host(const Executor *executor);

/* Its name, for people. */
const char *executor_label(const Executor *executor);

/* Of the line that runs the agent: warptrend is not there, cannot start, or has no such command. */
bool executor_code_means_no_agent(int exit_code);

/* For the engine's programs. */
char **executor_environment(const Executor *executor);

/* What one of those programs prints. `input` may be NULL. One that fails, or is silent for a
 * minute, is ERROR_UNAVAILABLE in its own words. */
char *executor_ask(const Executor *executor, const char *const *argv, const char *input,
                   GCancellable *cancellable, GError **error);

/* Adds the words of its "options" setting. */
void executor_add_options(const Executor *executor, GStrvBuilder *words);

/* Where `warptrend install` puts this version, under the home directory. */
#define INSTALLED_COPY ".local/lib/warptrend-" WARPTREND_VERSION

/* A line for sh that runs the agent with those arguments: its "program", or else warptrend from
 * `directory`, which may be NULL, from the installed copy, from where `make install
 * PREFIX=~/.local` puts it, or from the path. */
char *executor_agent_line(const Executor *executor, const char *directory, const char *arguments);

#endif
