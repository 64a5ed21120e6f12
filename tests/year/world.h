/* A simulated team, its repository and its machine. It knows the truth about every commit. */
#ifndef WARPTREND_TESTS_YEAR_WORLD_H
#define WARPTREND_TESTS_YEAR_WORLD_H

#include "store/store.h"
#include "watch/lab.h"

enum { TIME, RATE, COUNT, SERIES };
enum { NIGHTS = 365 };

extern const SeriesKey world_keys[SERIES];

/* What a commit does. A force-push gives the same patch to a new commit. */
typedef struct {
    int id;
    double factor[SERIES]; /* of the cost; for the count, what is added */
    int drift;             /* the id of the first patch of its drift, or 0 */
    bool breaks;
    bool mends;
} Patch;

typedef struct Node {
    char id[41];
    const struct Node *parent;
    int depth;
    Patch patch;
    double cost[SERIES];
    bool is_broken;
} Node;

typedef struct {
    int commits;
    int reverts;
    int broken_builds;
    int flakes;
    int machine_changes;
    int force_pushes;
    int restarts;
    int comparisons;
} Happenings;

typedef struct {
    Lab lab;
    GRand *random;
    Store *store;
    bool is_verbose;
    Happenings *happenings;

    GPtrArray *nodes;
    const Node *tip;
    GArray *reverts; /* of Patch, yet to be made */
    Patch drift;
    int drift_left;

    double noise;
    double machine;   /* slows every build */
    double toolchain; /* slows what is built today */
    double weather;   /* slows tonight's own reading */
    GArray *kept;     /* the toolchain of each checkpoint */
    int64_t now;
    int64_t build_time;
    int calls_left; /* until the daemon dies; 0 for never */

    const Node *measured;
    bool has_reading[SERIES]; /* tonight */
    Json *report;
} World;

World *world_new(guint32 seed, Store *store, Happenings *happenings);
void world_free(World *world);

/* The team works for a day, and the machine may change. */
void world_pass_day(World *world, int day);

const Node *world_find(const World *world, const char *commit);
bool node_descends(const Node *node, const Node *ancestor);
bool world_chance(World *world, double probability);

/* lab.c */
extern const Lab simulated_lab;

#endif
