/* Messages that wait for other devices, and the regressions that turn out to be one. */
#ifndef WARPTREND_STORE_HOLDS_H
#define WARPTREND_STORE_HOLDS_H

#include "store/store.h"

/* Who asks whether a message must wait. */
typedef struct {
    int64_t job;     /* the night that is ending, or 0 */
    bool has_ended;  /* for good: a night that fails may be started again */
    int64_t horizon; /* a scheduled job that has finished since has results that nobody examined */
} Asker;

/* Starts a wait of that length, unless there is one or no other device has an unfinished job. */
bool store_hold_alert(Store *store, int64_t regression, const Asker *asker, int64_t longest,
                      GError **error);

typedef enum {
    HOLD_NONE,
    HOLD_WAITS, /* it has time left, and a job to wait for */
    HOLD_OVER,
} Hold;

bool store_find_hold(Store *store, int64_t regression, const Asker *asker, Hold *hold,
                     GError **error);

/* When the first wait runs out after that time; 0 without one. */
bool store_find_next_release(Store *store, int64_t after, int64_t *time, GError **error);

/* [{"watch"}]: those with a message that has begun to wait. */
Json *store_list_holding_watches(Store *store, GError **error);

/* An open regression that other devices gave at the same commits, and that is at least as well
 * proven; 0 without one. */
bool store_find_same_regression(Store *store, int64_t regression, int64_t *same, GError **error);

/* If only `from` blames one commit, `to` gets that and its evidence. Says whether it did. */
bool store_pass_on_blame(Store *store, int64_t from, int64_t to, bool *is_passed, GError **error);

/* Whether the regression has that series, and whether it has any of the series' model:
 * {"has_series", "has_model", "model"}. */
Json *store_find_series_in(Store *store, int64_t regression, int64_t series, GError **error);

#endif
