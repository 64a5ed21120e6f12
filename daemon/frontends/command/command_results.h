/* Finds results in what a program printed. */
#ifndef WARPTREND_FRONTENDS_COMMAND_COMMAND_RESULTS_H
#define WARPTREND_FRONTENDS_COMMAND_COMMAND_RESULTS_H

#include "base/base.h"
#include "formats/import.h"

/*
 * Answers entries for a run document, one for each series, with times in nanoseconds. Each has a
 * "step": the value of the last digit that was printed, or 0. `source` is the result file, or
 * stdout. `wall_time` is the result where the command asks for that, or prints none.
 */
Json *command_results_parse(const Json *command, const char *output, const ImportSource *source,
                            double wall_time, GError **error);

/* Adds an entry's samples to the one of the same series in `entries`, or else the entry itself.
 * `index` finds them by entry_key. */
void command_results_merge(Json *entries, Json *index, Json *entry);

/* What tells the series of two entries, or units, apart on one device. */
char *entry_key(const Json *entry);

/* The value of the last digit of a number as printed: 0.01 for "12.30", 100 for "1.2e3". */
double printed_step(const char *number);

#endif
