#include "regressions/announcing.h"

#include "base/times.h"
#include "regressions/alerts.h"
#include "regressions/lifecycle.h"
#include "store/holds.h"
#include "store/regressions.h"

/* What another device is given to start and to measure. A night gets its budget on top. */
static const int64_t patience = G_TIME_SPAN_HOUR;

typedef struct {
    Store *store;
    const char *watch; /* NULL for what the history gave */
    Asker asker;
    int64_t longest_wait; /* 0 to leave alone what is not waiting already */
} Round;

static bool may_go(const Round *round, const Regression *regression, bool *goes, GError **error)
{
    Store *store = round->store;
    /* No other device can say anything about this one's machine. */
    const bool may_wait = round->longest_wait > 0 && regression->kind != KIND_MACHINE;
    Hold hold = HOLD_NONE;
    if ((may_wait &&
         !store_hold_alert(store, regression->id, &round->asker, round->longest_wait, error)) ||
        !store_find_hold(store, regression->id, &round->asker, &hold, error)) {
        return false;
    }
    *goes = hold == HOLD_OVER || (hold == HOLD_NONE && round->longest_wait > 0);
    return true;
}

static bool consider(const Round *round, const Regression *regression, GError **error)
{
    bool goes = false;
    if (!may_go(round, regression, &goes, error)) {
        return false;
    }
    int64_t id = regression->id;
    return !goes || (regression_merge(round->store, &id, error) &&
                     (id == 0 || alerts_report_regression(round->store, id, error)));
}

static bool is_due(const Movement *movement)
{
    return state_rules[movement->regression.state].is_untriaged &&
           movement->standing == MOVEMENT_STANDS;
}

/* Since it was listed, another night may have told of it, or merged it away. */
static bool consider_afresh(const Round *round, int64_t id, GError **error)
{
    g_autoptr(GPtrArray) movements = store_list_movements_of(round->store, id, error);
    EACH (Movement, movement, movements) {
        if (!movement->regression.is_announced && is_due(movement)) {
            return consider(round, &movement->regression, error);
        }
    }
    return movements != NULL;
}

static bool announce(const Round *round, GError **error)
{
    Store *store = round->store;
    g_autoptr(GPtrArray) movements = store_list_unannounced(store, round->watch, error);
    int64_t last = 0;
    EACH (Movement, movement, movements) {
        if (movement->regression.id == last || !is_due(movement)) {
            continue;
        }
        last = movement->regression.id;
        if (!store_begin(store, error) ||
            !store_end(store, consider_afresh(round, last, error), error)) {
            return false;
        }
    }
    return movements != NULL;
}

bool announce_after_night(Store *store, const Json *watch, int64_t job, bool has_worked,
                          GError **error)
{
    double budget = 0;
    if (!interval_parse(json_text(watch, "budget"), &budget, error)) {
        return false;
    }
    const Round round = {
        .store = store,
        .watch = json_text(watch, "name"),
        .asker = {.job = job, .has_ended = has_worked, .horizon = INT64_MAX},
        .longest_wait = patience + (int64_t)(budget * G_USEC_PER_SEC),
    };
    return announce(&round, error);
}

bool announce_after_detection(Store *store, int64_t start, GError **error)
{
    const Round history = {.store = store, .asker.horizon = start, .longest_wait = patience};
    g_autoptr(Json) watches =
        announce(&history, error) ? store_list_holding_watches(store, error) : NULL;
    JSON_EACH (watch, watches) {
        const Round round = {
            .store = store, .watch = json_text(watch, "watch"), .asker.horizon = INT64_MAX};
        if (!announce(&round, error)) {
            return false;
        }
    }
    return watches != NULL;
}
