/* Times of day are microseconds since 1970, and RFC 3339 in documents. */
#ifndef WARPTREND_BASE_TIMES_H
#define WARPTREND_BASE_TIMES_H

#include "base/base.h"

/* In UTC. */
Json *time_to_json(int64_t time);

/* Reads a member that is RFC 3339 (UTC if it has no zone) or seconds since 1970. Leaves `time`
 * alone if it is absent. */
bool time_from_json(const Json *object, const char *key, int64_t *time, GError **error);

/* Reads "90s", "15m", "6h" or "1d" as seconds. */
bool interval_parse(const char *text, double *seconds, GError **error);

#endif
