/* Measures a watch's past commits on one device. docs/backfill.md gives the rules. */
#ifndef WARPTREND_WATCH_BACKFILL_H
#define WARPTREND_WATCH_BACKFILL_H

#include "store/store.h"
#include "watch/lab.h"

enum { BACKFILL_FEWEST_COMMITS = 2, BACKFILL_DEFAULT_COMMITS = 100 };

typedef struct {
    const Json *watch; /* as store_get_watch answers it */
    const char *device;
    const char *first; /* an ancestor of `last` */
    const char *last;
    guint most_commits; /* that are given device time */
} BackfillOrder;

/* Answers the job's result. What was found before an error stays in the store. */
Json *backfill_run(Lab *lab, Store *store, const BackfillOrder *order, GError **error);

#endif
