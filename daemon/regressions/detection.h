/* Finds regressions in the histories of series, without running anything. */
#ifndef WARPTREND_REGRESSIONS_DETECTION_H
#define WARPTREND_REGRESSIONS_DETECTION_H

#include "model/regression.h"
#include "store/history.h"

/* A series on a branch. It borrows its members. */
typedef struct {
    Store *store;
    int64_t series;
    const char *branch;
    const char *watch; /* that is to announce what is found, or NULL */
    History history;
    GPtrArray *movements; /* all that it has had */
} Examination;

/* Whether its last result is a new failure, or ends one. A watch measures only some commits, so it
 * blames none unless it has found the `cause`: a place with its commits and evidence, or NULL. */
bool detection_check_failures(const Examination *what, const Regression *cause, GError **error);

/* A program that hangs one time may crash the next. */
bool detection_fails_alike(Status a, Status b);

/* Where its level changed, and whether it is back. */
bool detection_check_levels(const Examination *what, GError **error);

/* Whether a value is near enough to the level from before a slowdown. */
bool detection_is_back(const Movement *movement, double value, bool higher_is_better);

/* Examines what has come since the last time, and announces what is due. */
bool detection_catch_up(Store *store, GCancellable *cancellable, GError **error);

/* After a result was excluded, or counted again. What is watched is left to its watch. */
bool detection_reconsider(Store *store, int64_t result, GError **error);

/* ---- For the two checks ---- */

/* Gives the movement the place of the points from `first` to `last`, and answers it for g_free. */
char *detection_locate(const Examination *what, size_t first, size_t last, Movement *movement);

/* Stores `now`, which is what the history makes of `known` today, perhaps at another point. */
bool detection_correct(const Examination *what, const Movement *known, Movement *now,
                       GError **error);

#endif
