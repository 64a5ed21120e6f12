/*
 * What a job's request says about a side. It is one of
 *   "benchmark":  a bundled name, or the path of a file or of a command's directory;
 *   "source":     a snapshot, of a command if it has no "main";
 *   "checkpoint": an id;
 * and may have "ref", a git revision for a path, "build" or "command", "variants" and "label".
 */
#ifndef WARPTREND_JOBS_SIDE_SPEC_H
#define WARPTREND_JOBS_SIDE_SPEC_H

#include "frontends/command/command_spec.h"
#include "frontends/front_end.h"
#include "queue/job.h"
#include "source/git.h"
#include "source/recipe.h"
#include "source/snapshot.h"

/* For a table that has other fields too. */
/* clang-format off */
#define SIDE_FIELDS \
    {.name = "benchmark", .type = FIELD_NAME}, \
    {.name = "source", .type = FIELD_OBJECT, .inner = snapshot_fields}, \
    {.name = "checkpoint", .type = FIELD_INTEGER, .min = 1, .max = 0x1p53}, \
    {.name = "ref", .type = FIELD_NAME}, \
    {.name = "revision", .type = FIELD_OBJECT, .inner = revision_fields}, \
    {.name = "build", .type = FIELD_OBJECT, .inner = recipe_fields}, \
    {.name = "command", .type = FIELD_OBJECT, .inner = command_fields}, \
    {.name = "origin", .type = FIELD_NAME}, \
    {.name = "variants", .type = FIELD_NAMES}, \
    {.name = "label", .type = FIELD_NAME}
/* clang-format on */

extern const Field side_fields[];

/* Checks it, and gives it a label if it has none. If its front end finds its own device, the job's
 * `request` is left open to that. */
const FrontEnd *side_spec_accept(Store *store, Json *spec, Json *request, GError **error);

/* The members of a request that are a side's. */
Json *side_spec_from(const Json *request);

/* With what its checkpoint holds, if it names one. Its variants default to those of the job. */
SideRequest *side_spec_read(const Job *job, Json *spec, GError **error);

#endif
