/* Regressions, the cases that moved in each, and their histories. */
#ifndef WARPTREND_STORE_REGRESSIONS_H
#define WARPTREND_STORE_REGRESSIONS_H

#include "store/store.h"

/* A series that moved, and the regression that it belongs to. Texts that are not known are NULL. */
typedef struct {
    const char *kind;
    const char *branch;
    const char *place;
    const char *commit;
    const char *last_good;
    const char *first_bad;
    const char *watch;
    bool is_confirmed;
    Json *evidence;

    int64_t result; /* the first that showed it */
    double ratio;
    bool is_certain;
    const char *reference;
    Json *detail;
} Movement;

/* Joins the regression at the same place that is not fixed, or else starts one. */
bool store_add_movement(Store *store, const Movement *movement, GError **error);

/* A series' cases: {"regression", "kind", "state", "announced", "result", "ratio", "certain",
 * "fixed", "reference"} and the members of their detail. */
Json *store_list_cases(Store *store, int64_t series, const char *branch, GError **error);

/* Takes "ratio", "is_certain" and "detail" from `movement`. */
bool store_update_case(Store *store, int64_t regression, int64_t series, const Movement *movement,
                       GError **error);

/* A regression goes with its last case. */
bool store_remove_case(Store *store, int64_t regression, int64_t series, GError **error);

/* `is_last` says whether the regression is open, and now has no case left to fix. */
bool store_fix_case(Store *store, int64_t regression, int64_t series, bool *is_last,
                    GError **error);

/* `author` and `note` may be NULL. To accept it moves its series' references. */
bool store_set_regression_state(Store *store, int64_t id, const char *state, const char *author,
                                const char *note, GError **error);

/* NULL matches everything. `states` and `kinds` are words with commas between them. */
typedef struct {
    const char *project;
    const char *benchmark;
    const char *branch;
    const char *commit;
    const char *states;
    const char *kinds;
    int64_t series;
} RegressionFilter;

#define OPEN_STATES "suspected,confirmed,acknowledged"

/* Newest first, each with its "worst" case. */
Json *store_list_regressions(Store *store, const RegressionFilter *filter, Page page,
                             GError **error);

/* With its "cases", worst first, its "evidence" and its "history". */
Json *store_get_regression(Store *store, int64_t id, GError **error);

/* [{"id"}] of the open ones, of that watch or of none, that deserve a message and have had none. */
Json *store_list_unannounced(Store *store, const char *watch, GError **error);
bool store_mark_announced(Store *store, int64_t id, GError **error);

/* {"open", "alerts": that had a message, "dismissed": of those} */
Json *store_count_regressions(Store *store, GError **error);

#endif
