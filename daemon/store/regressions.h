/* Regressions, their movements and their histories. regressions/lifecycle.h has the rules. */
#ifndef WARPTREND_STORE_REGRESSIONS_H
#define WARPTREND_STORE_REGRESSIONS_H

#include "model/regression.h"
#include "store/series.h"

/* Each of these four answers Movements, by their regressions' ids. */
GPtrArray *store_list_movements(Store *store, int64_t series, const char *branch, GError **error);
GPtrArray *store_list_movements_of(Store *store, int64_t regression, GError **error);

/* One for each regression with the kind, branch and place of `like`, in its series' project. */
GPtrArray *store_list_movements_beside(Store *store, const Movement *like, GError **error);

/* Those of that watch, or of none, in series that are not muted, with no message yet. */
GPtrArray *store_list_unannounced(Store *store, const char *watch, GError **error);

/* Sets the id of the movement's regression. The movement itself is not stored. */
bool store_add_regression(Store *store, Movement *movement, GError **error);

/* Writes where its regression lies, and its evidence if it has any. */
bool store_move_regression(Store *store, const Movement *movement, GError **error);

bool store_put_movement(Store *store, const Movement *movement, GError **error);

/* If it is the worst of its regression, and has evidence, that becomes the regression's. */
bool store_offer_evidence(Store *store, const Movement *movement, GError **error);

/* A regression goes with its last movement. */
bool store_remove_movement(Store *store, const Movement *movement, GError **error);

/* All the regression's movements stand again. */
bool store_revive_movements(Store *store, int64_t id, GError **error);

typedef struct {
    RegressionState state;
    RegressionState first_state;
    bool is_announced;
    bool has_several; /* movements */
    bool has_standing;
    bool has_recovering;
} RegressionTally;

bool store_tally_regression(Store *store, int64_t id, RegressionTally *tally, GError **error);

/* The largest ratio among its movements that are no drift: 0 without one, huge for a count. */
bool store_find_largest_step(Store *store, int64_t id, double *ratio, GError **error);

/* Adds to its history too. `author` and `note` may be NULL. */
bool store_set_regression_state(Store *store, int64_t id, RegressionState state, const char *author,
                                const char *note, GError **error);
bool store_mark_announced(Store *store, int64_t id, GError **error);

/* NULL matches everything. `states` and `kinds` are words with commas between them. */
typedef struct {
    const char *project;
    const char *benchmark;
    const char *device;
    RunFilter runs; /* its times are those of the first result that showed it */
    const char *states;
    const char *kinds;
    const char *watch;
    int64_t series;
    bool omits_backfilled;
    bool is_by_time; /* when they began, not when they were found. A cursor then counts them */
} RegressionFilter;

/* Newest first, each with its "worst" movement. */
Json *store_list_regressions(Store *store, const RegressionFilter *filter, Page page,
                             GError **error);

/* With its movements as "cases", worst first, its "evidence" and its "history". */
Json *store_get_regression(Store *store, int64_t id, GError **error);

/* {"open", "alerts": that had a message, "dismissed": of those}. `project` may be NULL. */
Json *store_count_regressions(Store *store, const char *project, GError **error);

#endif
