/* Finds results in what a program printed. */
#ifndef WARPTREND_FRONTENDS_COMMAND_COMMAND_RESULTS_H
#define WARPTREND_FRONTENDS_COMMAND_COMMAND_RESULTS_H

#include "base/base.h"
#include "formats/import.h"
#include "model/run.h"

/*
 * Answers a result for each series, with samples. `source` is the result file, or stdout.
 * `wall_time` is the result where the command asks for that, or prints none. The lines of
 * `output` that were read as results are added to `result_lines`, unless that is NULL.
 */
GPtrArray *command_results_parse(const Json *command, const char *output,
                                 const ImportSource *source, double wall_time,
                                 GString *result_lines, GError **error);

/* Programs also print JSON that is not meant for us, such as their logs. */
bool command_results_is_result(const Json *object);

/* Adds each whole line that a match touches. */
void command_results_add_matched_lines(GString *lines, const GRegex *pattern, const char *text);

#endif
