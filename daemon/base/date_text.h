/* Dates as people and spreadsheets write them. */
#ifndef WARPTREND_BASE_DATE_TEXT_H
#define WARPTREND_BASE_DATE_TEXT_H

#include "base/base.h"

/* What 01/02/2026 means. A bit each, for the set of orders that a column still allows. */
typedef enum { DAY_FIRST = 1, MONTH_FIRST = 2 } DateOrder;

/*
 * Reads ISO 8601, "2026/01/02 3:04 PM", "2.1.2026", "Jan 2, 2026", "02-Jan-26", what `date` and git
 * print, and seconds or a finer unit since 1970, as microseconds. Without a zone it is UTC.
 */
bool date_from_text(const char *text, DateOrder order, int64_t *time);

/* The same for a date on its own, which must not depend on the order. */
bool date_parse(const char *text, int64_t *time, GError **error);

#endif
