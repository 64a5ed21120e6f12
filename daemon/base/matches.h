/* Every match of one of our own patterns, in text that need not be UTF-8. */
#ifndef WARPTREND_BASE_MATCHES_H
#define WARPTREND_BASE_MATCHES_H

#include "base/base.h"

/* For each match, a list of the whole and its groups, which ends after the last group that took
 * part. ^ and $ match at each line. */
GPtrArray *find_matches(const char *pattern, const char *text);

#endif
