/* One run of a watch on one device: its clone, and the builds of any commit in it. */
#ifndef WARPTREND_WATCH_NIGHT_H
#define WARPTREND_WATCH_NIGHT_H

#include "measure/comparison.h"
#include "source/mirror.h"
#include "store/watches.h"

typedef struct {
    Job *job;
    Json *watch;
    WatchKey key;
    const char *branch;
    char *directory;
    char *commit;     /* tonight's */
    int64_t deadline; /* of the budget, on the monotonic clock */
    char *last_blamed;
} Night;

void night_clear(Night *night);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Night, night_clear)

/* Fetches the branch, and chooses tonight's commit. `previous` is the last one, or NULL. */
bool night_fetch(Night *night, const char *previous, GError **error);

Mirror night_mirror(const Night *night);

/*
 * Builds the night's entry at a commit, in a checkout that keeps its name and its build directory.
 * A benchmark that is absent there is ERROR_NOT_FOUND.
 */
Side *night_open(Night *night, const char *checkout, const char *commit, GError **error);

/* The same from its checkpoint, which is made if need be. */
Side *night_open_kept(Night *night, const char *commit, GError **error);
bool night_keep(Night *night, const char *commit, int64_t *checkpoint, GError **error);

/* A night's reading of a side: entries for a run document, or none if it has a failure. */
Json *night_measure(Night *night, Side *side, GError **error);

bool night_has_time(const Night *night);

/* Compares those cases, within the budget. A threshold of 0 is the watch's. */
Json *night_compare(Night *night, Side *a, Side *b, Json *cases, double threshold, GError **error);

/* The item of a comparison's report for a case, borrowed, or NULL. */
Json *night_find_case(const Json *items, const Json *names);

/* Whether an error is the fault of the code at a commit, and not of the machine. */
bool night_can_survive(const GError *error);

#endif
