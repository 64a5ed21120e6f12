/* Runs the reference on a new set-up, and stores the joins. docs/moving.md gives the rules. */
#ifndef WARPTREND_WATCH_JOINING_H
#define WARPTREND_WATCH_JOINING_H

#include "watch/moves.h"

/* A move for which the budget does not last is left to the next night. */
bool joining_measure(const Night *night, const GPtrArray *moves, GError **error);

#endif
