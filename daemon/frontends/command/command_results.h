/* Finds results in what a program printed. */
#ifndef WARPTREND_FRONTENDS_COMMAND_COMMAND_RESULTS_H
#define WARPTREND_FRONTENDS_COMMAND_COMMAND_RESULTS_H

#include "base/base.h"
#include "formats/import.h"
#include "model/run.h"

/*
 * Answers a result for each series, with samples. `source` is the result file, or stdout.
 * `wall_time` is the result where the command asks for that, or prints none.
 */
GPtrArray *command_results_parse(const Json *command, const char *output,
                                 const ImportSource *source, double wall_time, GError **error);

#endif
