/*
 * What a request says about a side. It is one of
 *   "benchmark":  a bundled name, or the path of a file or of a command's directory;
 *   "source":     a snapshot, of a command if it has no "main";
 *   "checkpoint": an id;
 * and may have "ref", a git revision for a path, "build" or "command", "variants" and "label".
 */
#ifndef WARPTREND_MEASURE_SIDE_SPEC_H
#define WARPTREND_MEASURE_SIDE_SPEC_H

#include "queue/job.h"

extern const Field side_fields[];

/* Checks it, and answers its label. */
char *side_spec_accept(Store *store, Json *spec, GError **error);

bool side_spec_is_command(const Json *spec);

/* Whether it means a command, looking into a checkpoint if need be. */
bool side_spec_runs_command(Store *store, const Json *spec);

/* The members of a request that are a side's. */
Json *side_spec_from(const Json *request);

#endif
