#ifndef WARPTREND_CLI_COMPARISON_TABLE_H
#define WARPTREND_CLI_COMPARISON_TABLE_H

#include "cli/command.h"

/* Prints a comparison's report: its cases, their mean, and what else differs. */
void print_comparison(Json *report);

/* Raises the exit code for each case's verdict. */
void invocation_raise_for_comparison(Invocation *invocation, const Json *report);

#endif
