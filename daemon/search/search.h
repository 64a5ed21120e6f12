/*
 * Decides what to time next in the search for a variant's fastest configuration. It runs nothing,
 * and reads no clock. docs/tuning.md gives the method.
 */
#ifndef WARPTREND_SEARCH_SEARCH_H
#define WARPTREND_SEARCH_SEARCH_H

#include "model/run.h"
#include "search/ladder.h"
#include "search/space.h"

enum { MAX_SEARCHED_CASES = 100 };

typedef struct {
    Space *space;
    GPtrArray *ladders; /* one for each case */
    double budget;      /* in seconds */
    double threshold;
    double build_seconds; /* that a new build has lately held a heat up */

    /* These last for one spell. */
    GRand *random;
    bool *is_built; /* by space_build_of */
    GArray *queue;  /* of configurations, for a first look on `queued_for` */
    Ladder *queued_for;
    bool builds_ahead; /* so that the queue is kept a heat longer than needed */
    size_t width;      /* the most first looks in a heat */
} Search;

/* Some configurations to time on one case, in that order. */
typedef struct {
    size_t case_index;
    GArray *configurations;
    bool is_round;        /* as opposed to first looks */
    double hopeless_time; /* as in a Round */
    double timeout;
} Heat;

static inline size_t heat_at(const Heat *heat, size_t index)
{
    return g_array_index(heat->configurations, size_t, index);
}

void heat_clear(Heat *heat);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Heat, heat_clear)

/* Takes over `space`. It has no cases yet. */
Search *search_new(Space *space, double threshold, uint32_t seed);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

/* With 0, the default, unless it has more. A case that has run out of time starts to explore again
 * if it gets more. */
void search_set_budget(Search *search, double seconds);

/* False if the search is over. */
bool search_plan(Search *search, Heat *heat);

/* A result for each configuration of the heat, and the seconds spent on looking and on building. */
void search_record(Search *search, const Heat *heat, const GPtrArray *results, double looking,
                   double building);

double search_seconds(const Search *search);

/* The fastest on that case so far, or NULL if none has worked. */
const Candidate *search_leader(const Ladder *ladder);

/* Whether its final has gone far enough to give intervals. */
bool search_has_verdict(const Ladder *ladder);

#endif
