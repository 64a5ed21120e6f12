/* A side that the harness judges and times. The front ends for files and for Python share this. */
#ifndef WARPTREND_FRONTENDS_HARNESS_HARNESSED_H
#define WARPTREND_FRONTENDS_HARNESS_HARNESSED_H

#include "frontends/front_end.h"
#include "frontends/harness/tester.h"

typedef struct {
    Loader loader;
    Json *build; /* may be NULL */
    Judge *judge;
    Tester tester; /* of the round under way */
    Json *catalog;
    GHashTable *checked;  /* by variant and configuration: NULL, or a check case's failed result */
    GHashTable *examined; /* by measurable: what its first round learnt beside its time */
} Harnessed;

/* Becomes the side's state, and takes over `build`. The caller completes the loader. */
Harnessed *harnessed_new(Side *side, Json *build);

/* Starts the judge, and asks it for the catalog. The report's `build` has the file's "tuned" lines,
 * if there are any. */
bool harnessed_describe(Side *side, GError **error);

/* Adds a variant, with those values of its own axes, on a case. */
Measurable *harnessed_add_measurable(Side *side, const Json *variant, Json *c, Json *configuration);

/* Members of a FrontEnd. */
bool harnessed_has_variant_for(const Side *side, bool gpu);
bool harnessed_list(Side *side, const Round *round, GError **error);
GPtrArray *harnessed_run_round(Side *side, const GPtrArray *measurables, const Round *round,
                               GError **error);
void harnessed_close(Side *side);

#endif
