/* A side's life in a measurement, whatever its front end. */
#ifndef WARPTREND_MEASURE_SIDE_H
#define WARPTREND_MEASURE_SIDE_H

#include "frontends/front_end.h"

/*
 * Each is false if the whole measurement must end, as when it is cancelled. What only this side
 * suffers becomes its report's failure, and later steps then do nothing.
 */

/* Gets its source and builds it, or loads its kept build, and sets its fingerprint. */
bool side_open(Side *side, bool may_load, GError **error);

/* Completes the opening, with what may need the device. */
bool side_start(Side *side, GError **error);

/* These two need the device's lock. */
bool side_list(Side *side, const Round *round, GError **error);

/* `results` gets one for each measurable, or NULL. */
bool side_run_round(Side *side, const GPtrArray *measurables, const Round *round,
                    GPtrArray **results, GError **error);

/* Locks the further GPUs that they take. It needs the device's lock, and any failure is an error.
 */
bool side_gather_gpus(const Side *side, const GPtrArray *measurables, GError **error);

/* The path of a source that is neither a snapshot nor bundled. One at a git revision is checked out
 * into `clone`, an empty directory. Adds where it stands in git to `revision`. */
char *side_locate(const SideRequest *request, const char *clone, Json *revision,
                  GCancellable *cancellable, GError **error);

/* Whether either has failed as a whole. */
bool sides_have_failed(const Side sides[SIDES]);

/* Completes its report. It may never have been opened. */
void side_close(Side *side);

/* Gives a result of the side its project, and its device unless it names its own. */
void side_place(const Side *side, Result *result);

#endif
