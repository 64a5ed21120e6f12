/* Series as a table with values and, if it has them, dates, commits, units and names. */
#ifndef WARPTREND_FORMATS_HISTORY_H
#define WARPTREND_FORMATS_HISTORY_H

#include "formats/source.h"

enum { MAX_HISTORY_ROWS = 1000000 };

/*
 * Runs the detector on each, in the order of time, with the runs of a commit as one point. Answers
 * {"points", "cases", "higher_is_better", "notes", "changes": [{"index" of the row, "case" if there
 * are several, "commit", "time", "ratio", "kind", ...}]}.
 */
Json *history_find_changes(const ImportSource *source, GError **error);

#endif
