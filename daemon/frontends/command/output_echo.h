/*
 * Logs what a run prints while it runs, less its results. A line that may be one waits for the end
 * of the run, and is logged then unless it was read as a result.
 */
#ifndef WARPTREND_FRONTENDS_COMMAND_OUTPUT_ECHO_H
#define WARPTREND_FRONTENDS_COMMAND_OUTPUT_ECHO_H

#include "host/output_feed.h"
#include "host/workspace.h"

typedef struct OutputEcho OutputEcho;

OutputEcho *output_echo_new(Workspace *workspace, const Json *command);
OutputListener output_echo_listener(OutputEcho *echo);

/* Logs the lines that wait, but for those in `result_lines`, which may be NULL. Frees it. */
void output_echo_finish(OutputEcho *echo, const char *result_lines);

#endif
