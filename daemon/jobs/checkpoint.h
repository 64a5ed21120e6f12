/* Between a stored checkpoint and a side that can be measured. */
#ifndef WARPTREND_JOBS_CHECKPOINT_H
#define WARPTREND_JOBS_CHECKPOINT_H

#include "model/measure_report.h"
#include "queue/job.h"

/* A new directory for a side's `keep_in`. */
char *checkpoint_make_directory(const Job *job, GError **error);

/*
 * Of a side that was asked for by `spec`, and kept in that directory. `tree` is its stored source;
 * or, for one in a clone, {"path", "commit"} and its "main" file or "inner" directory.
 */
bool checkpoint_add(const Job *job, const Json *spec, const SideReport *side, Json *tree,
                    const char *kept_in, int64_t *id, GError **error);

/* Gives `side` the kept build of the checkpoint that `asked` names. Answers the spec from which
 * that can be rebuilt, which `side` holds. */
const Json *checkpoint_read(const Job *job, const Json *asked, SideRequest *side, GError **error);

#endif
