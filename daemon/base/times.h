/* Times of day are microseconds since 1970, and RFC 3339 in documents. */
#ifndef WARPTREND_BASE_TIMES_H
#define WARPTREND_BASE_TIMES_H

#include "base/base.h"

/* In UTC. */
Json *time_to_json(int64_t time);
enum { TIME_TEXT_SIZE = 48 };
const char *time_format(int64_t time, char text[TIME_TEXT_SIZE]);

/* Reads a member that is RFC 3339 (UTC if it has no zone) or seconds since 1970. Leaves `time`
 * alone if it is absent. */
bool time_from_json(const Json *object, const char *key, int64_t *time, GError **error);

/* Reads "90s", "15m", "6h" or "1d" as seconds. */
bool interval_parse(const char *text, double *seconds, GError **error);

/* Reads "02:30" or "2:30" as minutes since midnight. */
bool time_of_day_parse(const char *text, int *minutes, GError **error);

/*
 * The first moment after `after` at which it is that time of day in `zone`. Each calendar day has
 * exactly one: a time that the clocks skip comes when the gap ends, and a doubled one comes once.
 */
int64_t time_next_daily(int64_t after, int minutes, GTimeZone *zone);

/* From a reading of g_get_monotonic_time. */
double seconds_since(int64_t time);

#endif
