/* Chooses the configurations that are worth a first look. */
#ifndef WARPTREND_SEARCH_PROPOSALS_H
#define WARPTREND_SEARCH_PROPOSALS_H

#include "search/ladder.h"
#include "search/space.h"

typedef struct {
    const Space *space;
    const Ladder *ladder;
    const bool *is_built; /* by space_build_of */
    double build_cost;    /* in looks */
    GRand *random;
} Prospect;

/* Fills `queue` up to `count` configurations that have not been tried, as far as there are any. */
void proposals_add(const Prospect *prospect, GArray *queue, size_t count);

bool proposals_include(const GArray *queue, size_t configuration);

#endif
