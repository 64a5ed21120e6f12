/* Runs the old build again before anyone is told. docs/alerts.md gives the rules. */
#ifndef WARPTREND_WATCH_CONFIRM_H
#define WARPTREND_WATCH_CONFIRM_H

#include "watch/night.h"

/* Looks into those of the entry's results that moved, or are due their weekly comparison. */
bool confirm_results(Night *night, const Json *results, GError **error);

/*
 * A suspect is tonight's result, with "base", "reference", "level", "noise", "first",
 * "last_before", "is_firm" and, once it has been compared, the report's item as "paired".
 */

/* Finds the commits that made these suspects slower than `base`, and records their regressions. */
bool bisect_suspects(Night *night, Side *base, Json *suspects, Json *comparison, GError **error);

/* Records that these suspects are slower with no change of the code. */
bool confirm_machine_change(Night *night, const Json *suspects, Json *comparison, GError **error);

/* What differs between tonight's machine and that of the suspect's last result before it moved. */
Json *confirm_compare_machines(Night *night, const Json *suspect);

/* A case's detail, from an item of a comparison's report. */
Json *confirm_describe(const Json *suspect, const Json *item);

/* From tonight on, the suspect is held against `known`, or its old base if that is NULL. */
bool confirm_settle(Night *night, const Json *suspect, const char *known, GError **error);

#endif
