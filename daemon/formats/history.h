/* One series as a table with the columns value and, if it has them, time, commit and unit. */
#ifndef WARPTREND_FORMATS_HISTORY_H
#define WARPTREND_FORMATS_HISTORY_H

#include "base/base.h"

enum { MAX_HISTORY_ROWS = 1000000 };

/*
 * Runs the detector on it, in the order of time, with the runs of a commit as one point. Answers
 * {"points", "higher_is_better", "changes": [{"index" of the row, "commit", "time", "ratio",
 * ...}]}.
 */
Json *history_find_changes(GInputStream *input, GError **error);

#endif
