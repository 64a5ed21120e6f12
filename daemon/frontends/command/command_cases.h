/* Tests, lists and runs a command's cases, for its front end. The side's state is a Program. */
#ifndef WARPTREND_FRONTENDS_COMMAND_COMMAND_CASES_H
#define WARPTREND_FRONTENDS_COMMAND_COMMAND_CASES_H

#include "frontends/front_end.h"

/* Gives the program its cases, and the report its axes. */
bool command_cases_choose(Side *side, GError **error);

/* "passed", "failed" or "unchecked". */
const char *command_cases_check(const Side *side);

bool command_cases_test(Side *side, GError **error);

/* Runs each case once, since only that shows which results it has. */
bool command_cases_list(Side *side, const Round *round, GError **error);

/* As in FrontEnd. */
GPtrArray *command_cases_run(Side *side, const GPtrArray *measurables, const Round *round,
                             GError **error);

#endif
