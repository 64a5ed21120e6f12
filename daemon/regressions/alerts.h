/* What people are told about regressions, and about runs that did not happen. */
#ifndef WARPTREND_REGRESSIONS_ALERTS_H
#define WARPTREND_REGRESSIONS_ALERTS_H

#include "store/store.h"

/* Adds a "title", the "lines" of its alert and the "command" that reproduces it, if there is one.
 * Of a list's item, only the title is whole. */
void alerts_describe(Json *regression);

/* As store_get_regression answers it, described, and with its "devices". */
Json *alerts_get_regression(Store *store, int64_t id, GError **error);

/* Once for each regression. regressions/announcing.h says when. */
bool alerts_report_regression(Store *store, int64_t id, GError **error);

/* Once for each regression. */
bool alerts_report_fixed(Store *store, int64_t id, const char *note, GError **error);

/* At most one a day for each name and device. */
bool alerts_report_missing(Store *store, const char *project, const char *name, const char *device,
                           int64_t time, const char *why, GError **error);

/* Once for each local date. */
bool alerts_send_digest(Store *store, GError **error);

#endif
