/* One case's search: what is known of each configuration that was tried on it. */
#ifndef WARPTREND_SEARCH_LADDER_H
#define WARPTREND_SEARCH_LADDER_H

#include "base/base.h"
#include "model/status.h"

typedef enum {
    STAGE_EXPLORING, /* one short look at each promising configuration */
    STAGE_RACING,    /* the fastest of them in rounds, with fewer in each */
    STAGE_FINAL,     /* the last few in fresh rounds, compared in pairs */
    STAGE_SETTLED,
    STAGES
} Stage;

typedef struct {
    size_t configuration;
    Status status;
    char *reason;     /* may be NULL */
    double time;      /* in ns, from the last stage that it has completed; NaN unless it is ok */
    GArray *readings; /* one for each round of the present stage, for as long as it ran */
    bool is_running;
    int disturbances; /* of its first looks */
} Candidate;

typedef struct {
    Json *params;
    Stage stage;
    GPtrArray *candidates;
    GHashTable *by_configuration;
    size_t finalists;    /* at the final's start */
    double seconds;      /* spent on it */
    double look_seconds; /* what a look takes beyond its calls; NaN until there was one */
} Ladder;

Ladder *ladder_new(Json *params);
void ladder_free(Ladder *ladder);

/* NULL if it has not been tried. */
Candidate *ladder_find(const Ladder *ladder, size_t configuration);
Candidate *ladder_add(Ladder *ladder, size_t configuration);

/* Its candidates, the fastest first and those without a time last. */
GPtrArray *ladder_rank(const Ladder *ladder);

/* The first of those, or NULL if there is none. */
const Candidate *ladder_first(const Ladder *ladder);

/* Begins a stage in which none is running yet. */
void ladder_enter(Ladder *ladder, Stage stage);

/* Its median in the present stage, or else its time. */
double candidate_time(const Candidate *candidate);

#endif
