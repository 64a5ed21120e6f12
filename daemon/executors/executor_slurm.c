#include "executors/executor.h"

#include "base/files.h"

#include <sys/wait.h>

/* The rest would narrow what squeue lists and what scancel ends, or describe another allocation. */
static char **adjust_environment(char **environment)
{
    g_auto(GStrv) all = environment;
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **variable = all; *variable; variable++) {
        if (!g_regex_match_simple("^(SQUEUE_|SCANCEL_|SRUN_|SLURM_(?!CONF|JWT|CLUSTERS))",
                                  *variable, G_REGEX_RAW, 0)) {
            g_strv_builder_add(kept, *variable);
        }
    }
    return g_strv_builder_end(kept);
}

static bool offers_gpu(const Executor *executor)
{
    return json_text(executor->settings, "gres") != NULL;
}

/* Nodes often have warptrend where this machine has. */
static char *agent_line(const Allocation *allocation, const char *options)
{
    g_autofree char *directory = installed_path(NULL);
    g_autofree char *arguments = g_strjoin(" ", options, allocation->name, NULL);
    return executor_agent_line(allocation->executor, directory, arguments);
}

static char *describe_remedy(const Executor *executor)
{
    return g_strdup(json_text(executor->settings, "program")
                        ? "Put this version at the path in `program`, on every node"
                        : "To put this version in the nodes' home directory, run: warptrend "
                          "install HOST, with a host that has that directory");
}

static bool request(Allocation *allocation, GError **error)
{
    static const char *const settings[] = {"partition", "constraint", "time", "account", "gres"};
    const Executor *executor = allocation->executor;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "sbatch", "--parsable", "--no-requeue", "--nodes=1", "--chdir=/",
                            "--output=/dev/null", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        const char *value = json_text(executor->settings, settings[i]);
        if (value && (allocation->needs_gpu || strcmp(settings[i], "gres") != 0)) {
            g_autofree char *option = g_strdup_printf("--%s=%s", settings[i], value);
            g_strv_builder_add(words, option);
        }
    }
    executor_add_options(executor, words);
    g_strv_builder_add_many(words, "--job-name", allocation->name, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autofree char *line = agent_line(allocation, "--keep-measuring --hold");
    g_autofree char *script = g_strdup_printf("#!/bin/sh\n%s\n", line);
    /* A cancellation must not come between Slurm's taking the job and our hearing of it. */
    g_autofree char *answer =
        executor_ask(executor, (const char *const *)argv, script, NULL, error);
    if (answer) {
        g_free(allocation->id);
        allocation->id = g_strndup(answer, strcspn(answer, ";\n"));
    }
    return answer != NULL;
}

static void note_failure(Allocation *allocation, const char *state, int wait_status)
{
    const Executor *executor = allocation->executor;
    if (WIFEXITED(wait_status) && executor_code_means_no_agent(WEXITSTATUS(wait_status))) {
        g_autofree char *remedy = describe_remedy(executor);
        allocation_note(allocation, ALLOCATION_FAILED,
                        "the node has no warptrend " WARPTREND_VERSION ". %s", remedy);
    } else {
        allocation_note(allocation, ALLOCATION_FAILED, "its allocation ended as %s", state);
    }
}

static void note_state(Allocation *allocation, const char *state, int wait_status,
                       const char *reason)
{
    if (strcmp(state, "RUNNING") == 0) {
        allocation_note(allocation, ALLOCATION_READY, "%s", state);
    } else if (g_strv_contains(WORDS("PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "COMPLETED"), state)) {
        allocation_note(allocation, ALLOCATION_LOST, "%s", state);
    } else if (strcmp(state, "CANCELLED") == 0) {
        allocation_note(allocation, ALLOCATION_FAILED, "it was cancelled in Slurm");
    } else if (g_strv_contains(WORDS("TIMEOUT", "DEADLINE"), state)) {
        allocation_note(allocation, ALLOCATION_FAILED,
                        "it reached Slurm's time limit; `time` in the configuration sets it");
    } else if (g_strv_contains(WORDS("FAILED", "OUT_OF_MEMORY"), state)) {
        note_failure(allocation, state, wait_status);
    } else {
        allocation_note(allocation, ALLOCATION_PENDING, "%s",
                        strcmp(state, "PENDING") == 0 ? reason : state);
    }
}

/* Without --all, a job on a hidden partition is not shown even to its owner. */
#define SQUEUE "squeue", "--me", "--all", "--noheader"

static bool look(Allocation *allocation, GError **error)
{
    enum { ID, STATE, WAIT_STATUS, REASON, COLUMNS };
    g_autofree char *lines =
        executor_ask(allocation->executor,
                     WORDS(SQUEUE, "--states=all", "--sort=-i", "--name", allocation->name,
                           "--Format=JobID:0|,State:0|,exit_code:0|,Reason:0"),
                     NULL, allocation->cancellable, error);
    if (!lines) {
        return false;
    }
    lines[strcspn(lines, "\n")] = '\0';
    g_auto(GStrv) columns = g_strsplit(lines, "|", COLUMNS);
    if (!*lines) {
        allocation_note(allocation, ALLOCATION_ABSENT, "lost");
        return true;
    }
    if (g_strv_length(columns) < COLUMNS) {
        return fail(error, ERROR_UNAVAILABLE, "cannot read squeue's answer: %s", lines);
    }
    g_free(allocation->id);
    allocation->id = g_strdup(columns[ID]);
    note_state(allocation, columns[STATE], (int)g_ascii_strtoll(columns[WAIT_STATUS], NULL, 10),
               columns[REASON]);
    return true;
}

static char **stream_command(const Allocation *allocation)
{
    g_autofree char *line = agent_line(allocation, "--join");
    return g_strdupv((char **)WORDS("srun", "--jobid", allocation->id, "--overlap", "--nodes=1",
                                    "--ntasks=1", "--mpi=none", "--chdir=/", "--quiet", "/bin/sh",
                                    "-c", line));
}

static bool release(const Executor *executor, const char *name, GError **error)
{
    g_autofree char *output =
        executor_ask(executor, WORDS("scancel", "--me", "--name", name), NULL, NULL, error);
    return output != NULL;
}

static char **list(const Executor *executor, GCancellable *cancellable, GError **error)
{
    g_autofree char *lines =
        executor_ask(executor, WORDS(SQUEUE, "--format=%j"), NULL, cancellable, error);
    return lines ? g_strsplit(g_strchomp(lines), "\n", -1) : NULL;
}

const ExecutorType slurm_executor = {
    .name = "slurm",
    .engine = "Slurm",
    .unit = "job",
    .keys = " partition gres constraint time account options max_jobs program files python ",
    .stream_command = stream_command,
    .describe_remedy = describe_remedy,
    .adjust_environment = adjust_environment,
    .offers_gpu = offers_gpu,
    .request = request,
    .look = look,
    .release = release,
    .list = list,
};
