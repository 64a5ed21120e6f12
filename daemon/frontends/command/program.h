/* A command benchmark in the directory where it runs. */
#ifndef WARPTREND_FRONTENDS_COMMAND_PROGRAM_H
#define WARPTREND_FRONTENDS_COMMAND_PROGRAM_H

#include "frontends/command/command_gpu.h"

typedef struct {
    Workspace *workspace;
    Json *command;
    CommandGpu *gpu;
    char *directory;
    const char *origin;      /* the directory of which this is a copy, or NULL */
    const char *known_check; /* of a kept build, whose test need not be run again */
    char *selected;          /* the shell command that runs only some cases, or NULL */
    bool has_run;
    const char *trace_directory; /* during a traced run */
} Program;

void program_free(Program *program);

/* Each sets `failure` if the command has that step, and it fails. */
bool program_build(Program *program, Failure **failure, GError **error);
bool program_test(Program *program, Failure **failure, GError **error);

/* Either results or a failure. */
typedef struct {
    GPtrArray *results;
    Failure *failure;
    Result *traced; /* until that failure, or NULL */
} ProgramRun;

void program_run_clear(ProgramRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProgramRun, program_run_clear)

/* One execution, or more if the GPU disturbs it. */
bool program_run(Program *program, bool keeps_timeline, ProgramRun *run, GError **error);

/* Has its runs use the command's "select" template, if it has one, for these results, if any. */
void program_select(Program *program, const GPtrArray *results);

/* Links the command's shared data from the origin into the copy. */
bool program_link_shared(const Program *program, GError **error);

/* A hash of the shared data; "" if there is none. */
char *program_fingerprint_shared(const Program *program, GError **error);

#endif
