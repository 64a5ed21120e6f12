/* Regressions, their findings and their histories. regressions/lifecycle.h has the rules. */
#ifndef WARPTREND_STORE_REGRESSIONS_H
#define WARPTREND_STORE_REGRESSIONS_H

#include "model/regression.h"
#include "store/store.h"

/* Each of these three answers Findings, by their regressions' ids. */
GPtrArray *store_list_findings(Store *store, int64_t series, const char *branch, GError **error);

/* One for each regression with the kind, branch and place of `like`, in its series' project. */
GPtrArray *store_list_findings_beside(Store *store, const Finding *like, GError **error);

/* Those of that watch, or of none, in series that are not muted, with no message yet. */
GPtrArray *store_list_unannounced(Store *store, const char *watch, GError **error);

/* Sets the id of the finding's regression. The finding itself is not stored. */
bool store_add_regression(Store *store, Finding *finding, GError **error);

/* Writes where its regression lies, and its evidence if it has any. */
bool store_move_regression(Store *store, const Finding *finding, GError **error);

bool store_put_finding(Store *store, const Finding *finding, GError **error);

/* A regression goes with its last finding. */
bool store_remove_finding(Store *store, const Finding *finding, GError **error);

/* All the regression's findings stand again. */
bool store_revive_findings(Store *store, int64_t id, GError **error);

typedef struct {
    RegressionState state;
    RegressionState first_state;
    bool is_announced;
    bool has_several; /* findings */
    bool has_standing;
    bool has_recovering;
} RegressionTally;

bool store_tally_regression(Store *store, int64_t id, RegressionTally *tally, GError **error);

/* The largest ratio among its findings that are no drift: 0 without one, huge for a count. */
bool store_find_largest_step(Store *store, int64_t id, double *ratio, GError **error);

/* Adds to its history too. `author` and `note` may be NULL. */
bool store_set_regression_state(Store *store, int64_t id, RegressionState state, const char *author,
                                const char *note, GError **error);
bool store_mark_announced(Store *store, int64_t id, GError **error);

/* NULL matches everything. `states` and `kinds` are words with commas between them. */
typedef struct {
    const char *project;
    const char *benchmark;
    const char *branch;
    const char *commit;
    const char *states;
    const char *kinds;
    const char *watch;
    int64_t series;
} RegressionFilter;

/* Newest first, each with its "worst" finding. */
Json *store_list_regressions(Store *store, const RegressionFilter *filter, Page page,
                             GError **error);

/* With its findings as "cases", worst first, its "evidence" and its "history". */
Json *store_get_regression(Store *store, int64_t id, GError **error);

/* {"open", "alerts": that had a message, "dismissed": of those} */
Json *store_count_regressions(Store *store, GError **error);

#endif
