/* Turns what a user typed for a side of a comparison into its part of the request. */
#ifndef WARPTREND_CLI_SIDE_ARGUMENT_H
#define WARPTREND_CLI_SIDE_ARGUMENT_H

#include "cli/command.h"

/* FILE, DIRECTORY or BENCHMARK, each with [/VARIANT][@REF]; or CAMPAIGN:ATTEMPT. */
Json *side_from_argument(const Invocation *invocation, const char *argument, GError **error);

/* A shell command, run in the current directory. */
Json *side_from_shell_command(const Invocation *invocation, const char *line, GError **error);

#endif
