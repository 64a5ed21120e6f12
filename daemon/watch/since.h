/* Where a backfill starts. */
#ifndef WARPTREND_WATCH_SINCE_H
#define WARPTREND_WATCH_SINCE_H

#include "source/mirror.h"

/* The ancestor of `tip` that a commit, a tag, "HEAD~50", a date or "3 months ago" names. */
char *since_resolve(const Mirror *mirror, const char *tip, const char *since, GError **error);

#endif
