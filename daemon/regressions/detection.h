/* Turns what the detector finds in stored series into regressions. */
#ifndef WARPTREND_REGRESSIONS_DETECTION_H
#define WARPTREND_REGRESSIONS_DETECTION_H

#include "store/history.h"

/* A series on a branch, whose points from the position `from` on are new. */
typedef struct {
    int64_t series;
    const char *branch;
    int64_t from;
    const char *watch; /* that is to announce what is found, or NULL */
} Examination;

/* Whether its last result is a new failure, or ends one. */
bool detection_check_status(Store *store, const Examination *what, GError **error);

/* That, and the changes of level that nobody can run again. */
bool detection_examine(Store *store, const Examination *what, GError **error);

/* The answer of store_locate_result. What is watched is left to its watch. */
bool detection_examine_item(Store *store, const Json *item, GError **error);

/* Examines what has come since the last time, and announces what is due. */
bool detection_catch_up(Store *store, GCancellable *cancellable, GError **error);

#endif
