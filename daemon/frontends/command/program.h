/* A command benchmark in the directory where it runs. */
#ifndef WARPTREND_FRONTENDS_COMMAND_PROGRAM_H
#define WARPTREND_FRONTENDS_COMMAND_PROGRAM_H

#include "frontends/command/command_gpu.h"

typedef struct {
    Job *job;
    const Json *command;
    CommandGpu *gpu;
    const char *directory;
    const char *origin; /* the directory of which this is a copy, or NULL */
    char *selected;     /* the shell command that runs only some cases, or NULL */
    bool has_run;
    bool keeps_timeline;         /* of its next traced run */
    const char *trace_directory; /* during one */
} Program;

/*
 * Each answers an outcome, {"status", "reason"}. A step that the command does not have is "ok". An
 * error is a failure of the job.
 */
Json *program_build(Program *program, GError **error);
Json *program_test(Program *program, GError **error);

/* One execution, or more if the GPU disturbs it. If it is "ok", the outcome has the "entries" of
 * command_results_parse. */
Json *program_run(Program *program, GError **error);

/* Has later runs use the command's "select" template, if it has one, for these results. */
void program_select(Program *program, const Json *cases);

/* Links the command's shared data from the origin into the copy. */
bool program_link_shared(const Program *program, GError **error);

/* A hash of the shared data; "" if there is none. */
char *program_fingerprint_shared(const Program *program, GError **error);

#endif
