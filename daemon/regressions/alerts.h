/* What people are told about regressions, and about runs that did not happen. */
#ifndef WARPTREND_REGRESSIONS_ALERTS_H
#define WARPTREND_REGRESSIONS_ALERTS_H

#include "store/store.h"

/* Adds a "title", the "lines" of its alert and the "command" that reproduces it, if there is one.
 * Of a list's item, only the title is whole. */
void alerts_describe(Json *regression);

/* One message for each regression that is due one: those of a watch, or with NULL the others. */
bool alerts_announce(Store *store, const char *watch, GError **error);

/* Once for each regression. */
bool alerts_report_fixed(Store *store, int64_t id, const char *note, GError **error);

/* At most one a day for each name and device. */
bool alerts_report_missing(Store *store, const char *project, const char *name, const char *device,
                           int64_t time, const char *why, GError **error);

/* Once for each local date. */
bool alerts_send_digest(Store *store, GError **error);

#endif
