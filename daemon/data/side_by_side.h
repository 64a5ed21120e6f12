/* The stored results of two commits or runs, beside each other. Nothing is run, so it is no
 * verdict. */
#ifndef WARPTREND_DATA_SIDE_BY_SIDE_H
#define WARPTREND_DATA_SIDE_BY_SIDE_H

#include "store/store.h"

/* Each side is a commit's prefix, "run:ID" or "checkpoint:ID". `project` and `benchmark` may be
 * NULL. */
Json *side_by_side(Store *store, const char *a, const char *b, const char *project,
                   const char *benchmark, GError **error);

#endif
