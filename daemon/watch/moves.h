/* Whether a watched series has come from another set-up, and from which. */
#ifndef WARPTREND_WATCH_MOVES_H
#define WARPTREND_WATCH_MOVES_H

#include "store/joins.h"
#include "watch/inquiry.h"

/* A move that has no join yet. */
typedef struct {
    Subject *subject;
    const char *entry;
    GPtrArray *trail;       /* which holds the footprints */
    GPtrArray *old;         /* the last nights on the old set-up, newest first */
    const Footprint *first; /* on the new one */
    Json *setup;            /* the new one */
    Build kept;             /* the baseline's build when the night began */
    int64_t withdrawn;      /* the join that its own will replace, or 0 */
} Move;

GPtrArray *moves_new(void);

/* Gives series that are new only because the device is the baseline from the old one, so that the
 * commits since its last night are still looked into. */
bool moves_carry_baselines(const Night *night, const GPtrArray *newcomers, GError **error);

/* The benchmark's baselines, less those of a model that the device has since ceased to be. */
GPtrArray *moves_list_present_baselines(const Night *night, GError **error);

/* Makes the subjects that have moved due for a comparison, and adds to `moves`. It comes before any
 * comparison, which may drop a kept build. */
bool moves_find(const Night *night, const GPtrArray *subjects, GPtrArray *moves, GError **error);

/* After the night's comparisons. A kept build was made for the old set-up, so what a new compiler
 * gains can cancel what a commit loses. This holds the tip against a new build of the baseline. */
bool moves_check_commits(Night *night, const GPtrArray *moves, GError **error);

#endif
