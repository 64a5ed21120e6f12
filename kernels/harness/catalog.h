/* Lists what a build offers. */
#ifndef WARPTREND_HARNESS_CATALOG_H
#define WARPTREND_HARNESS_CATALOG_H

#include "base/json.h"
#include "harness/support.h"

/*
 * The request's "params" lists values that replace an axis's own, and its "tuned" is as in
 * source/tuned_line.h. The reply has
 *   "cases":    [{"benchmark", "params", "label"}], check-only ones first and with a label;
 *   "variants": [{"benchmark", "name", "gpu", "axes": [name], "constants", "configurations":
 * [params]}]; "axes":     an object whose keys are all their axes. If the request "is_searched", a
 * variant has one empty configuration, and a "space" as in search/space.h.
 */
bool catalog_describe(Json *request, Json *reply, Outcome *outcome);

#endif
