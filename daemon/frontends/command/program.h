/* A command benchmark in the directory where it runs. */
#ifndef WARPTREND_FRONTENDS_COMMAND_PROGRAM_H
#define WARPTREND_FRONTENDS_COMMAND_PROGRAM_H

#include "frontends/command/command_axes.h"
#include "frontends/command/command_gpu.h"

typedef struct {
    Workspace *workspace;
    Json *command;
    CommandGpu *gpu;
    Json *cpu;
    char *directory;
    const char *origin;      /* the directory of which this is a copy, or NULL */
    const char *known_check; /* of a kept build, whose test need not be run again */
    Json *selection;         /* what its "select" template is filled with, or NULL */
    GPtrArray *cases;
    GHashTable *case_of_series;  /* by key, for each that is measured */
    const char *trace_directory; /* during a traced run */
} Program;

void program_free(Program *program);

/* Whether its directory stands in for another. */
bool program_is_copy(const Program *program);

/* Each sets `failure` if the command has that step, and it fails. */
bool program_build(Program *program, Failure **failure, GError **error);
bool program_test(Program *program, const CommandCase *c, Failure **failure, GError **error);

/* Either results or a failure. */
typedef struct {
    GPtrArray *results;
    Failure *failure;
    Result *traced; /* until that failure, or NULL */
} ProgramRun;

void program_run_clear(ProgramRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProgramRun, program_run_clear)

/* One execution, or more if the GPU disturbs it. */
bool program_run(Program *program, CommandCase *c, bool keeps_timeline, ProgramRun *run,
                 GError **error);

/* Runs it only for what loaded_code_read takes, which is "" if it hangs. */
char *program_probe(Program *program, const CommandCase *c, GError **error);

/* Has its runs use the command's "select" template, if it has one, for these results, if any. */
void program_select(Program *program, const GPtrArray *results);

#endif
