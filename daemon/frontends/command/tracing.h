/* Runs a command under the probe. */
#ifndef WARPTREND_FRONTENDS_COMMAND_TRACING_H
#define WARPTREND_FRONTENDS_COMMAND_TRACING_H

#include "frontends/command/program.h"

bool tracing_is_wanted(const Json *command);

/* Adds to an environment, which it takes over, what has the probe write into `directory`. */
char **tracing_environment(char **environment, const char *directory);

/* Gives a run its results; or, if it has failed, what was traced until then. */
bool tracing_collect(const Program *program, const char *directory, double wall_time,
                     bool keeps_timeline, ProgramRun *run, GError **error);

/* NULL for a name that is not a timeline's. */
char *tracing_timeline_path(const char *data_directory, const char *name);

#endif
