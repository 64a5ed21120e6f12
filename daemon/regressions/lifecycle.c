#include "regressions/lifecycle.h"

#include "outbox/outbox.h"
#include "regressions/alerts.h"
#include "store/holds.h"
#include "store/regressions.h"
#include "store/watches.h"

/* What was proven does not hide behind what is only suspected, nor a new drift behind an old one
 * that started from the same commit. */
static bool may_join(const Movement *movement, const Regression *regression)
{
    const bool is_old = g_get_real_time() - regression->created > 30 * G_TIME_SPAN_DAY;
    return state_rules[regression->state].is_untriaged && !(movement->is_drift && is_old) &&
           (regression->state == STATE_CONFIRMED || !movement->is_confirmed);
}

/* People have been told of the commit, so a device that shows it later is only noted. */
static bool join(Store *store, const Regression *regression, Movement *movement, GError **error)
{
    movement->regression.id = regression->id;
    if (regression->is_announced && movement->is_certain) {
        g_autoptr(Json) found =
            store_find_series_in(store, regression->id, movement->series, error);
        g_autofree char *note =
            g_strdup_printf("It shows on %s too.", json_text_or(found, "model", ""));
        if (!found || (!json_flag(found, "has_model") &&
                       !store_set_regression_state(store, regression->id, regression->state, NULL,
                                                   note, error))) {
            return false;
        }
    }
    return store_put_movement(store, movement, error) &&
           store_offer_evidence(store, movement, error);
}

static bool add(Store *store, Movement *movement, GError **error)
{
    g_autoptr(GPtrArray) neighbours = store_list_movements_beside(store, movement, error);
    EACH (Movement, neighbour, neighbours) {
        if (may_join(movement, &neighbour->regression)) {
            const bool widens = movement->is_drift && movement->is_confirmed;
            return join(store, &neighbour->regression, movement, error) &&
                   (!widens || store_move_regression(store, movement, error));
        }
    }
    movement->regression.state = movement->is_confirmed ? STATE_CONFIRMED : STATE_SUSPECTED;
    return neighbours && store_add_regression(store, movement, error) &&
           store_put_movement(store, movement, error);
}

bool regression_add(Store *store, Movement *movement, GError **error)
{
    return store_begin(store, error) && store_end(store, add(store, movement, error), error);
}

/* Two cards of one model share their series, and what one of them proved stays. */
static bool move_to(Store *store, const Regression *same, Movement *movement, GError **error)
{
    g_autoptr(Json) found = store_find_series_in(store, same->id, movement->series, error);
    return found && store_remove_movement(store, movement, error) &&
           (json_flag(found, "has_series") || join(store, same, movement, error));
}

static bool merge(Store *store, int64_t id, const Regression *same, GError **error)
{
    g_autoptr(GPtrArray) movements = store_list_movements_of(store, id, error);
    bool is_narrowed = false;
    if (!movements || !store_pass_on_blame(store, id, same->id, &is_narrowed, error)) {
        return false;
    }
    EACH (Movement, movement, movements) {
        if (!move_to(store, same, movement, error)) {
            return false;
        }
    }
    if (!is_narrowed || !same->is_announced) {
        return true;
    }
    const Movement *first = movements->pdata[0];
    g_autofree char *note =
        g_strdup_printf("Another device narrows it to %.7s.", first->regression.commit);
    return store_set_regression_state(store, same->id, same->state, NULL, note, error);
}

bool regression_merge(Store *store, int64_t *id, GError **error)
{
    for (;;) {
        int64_t other = 0;
        if (!store_find_same_regression(store, *id, &other, error)) {
            return false;
        }
        if (!other) {
            return true;
        }
        g_autoptr(GPtrArray) movements = store_list_movements_of(store, other, error);
        const Regression *same = movements ? &((Movement *)movements->pdata[0])->regression : NULL;
        if (!same || !merge(store, *id, same, error)) {
            return false;
        }
        const bool is_known = same->is_announced || !state_rules[same->state].is_untriaged;
        *id = is_known ? 0 : other;
        if (is_known) {
            return true;
        }
    }
}

static char *describe_standing(const Movement *movement, const char *commit)
{
    const bool is_failure = movement->regression.kind == KIND_FAILURE;
    const char *bad = is_failure ? "It fails" : "It is not at its old level";
    const char *good = is_failure ? "It is ok again" : "Back to its old level";
    return g_strdup_printf("%s%s%.7s.", movement->standing == MOVEMENT_STANDS ? bad : good,
                           commit ? " at " : "", commit ? commit : "");
}

static bool follow_movement(Store *store, const Movement *movement, const char *commit,
                            GError **error)
{
    const int64_t id = movement->regression.id;
    g_autofree char *note = describe_standing(movement, commit);
    RegressionTally tally;
    if (!store_put_movement(store, movement, error) ||
        !store_tally_regression(store, id, &tally, error)) {
        return false;
    }
    if (movement->standing == MOVEMENT_STANDS) {
        return tally.state != STATE_FIXED ||
               store_set_regression_state(store, id, tally.first_state, NULL, note, error);
    }
    if (tally.has_standing || !state_rules[tally.state].is_followed) {
        return true;
    }
    return (tally.state == STATE_FIXED ||
            store_set_regression_state(store, id, STATE_FIXED, NULL, note, error)) &&
           (!tally.is_announced || tally.has_recovering ||
            alerts_report_fixed(store, id, note, error));
}

bool regression_set_standing(Store *store, Movement *movement, Standing standing,
                             const char *commit, GError **error)
{
    const bool is_wrongly_closed =
        standing == MOVEMENT_STANDS && movement->regression.state == STATE_FIXED;
    if (standing == movement->standing && !is_wrongly_closed) {
        return true;
    }
    movement->standing = standing;
    Movement changed = *movement;
    changed.fixed_by = commit;
    return store_begin(store, error) &&
           store_end(store,
                     follow_movement(store, &changed, commit, error) &&
                         outbox_follow_regression(store, changed.regression.id, error),
                     error);
}

static bool triage(Store *store, int64_t id, RegressionState wanted, const char *author,
                   const char *note, GError **error)
{
    RegressionTally tally;
    if (!store_tally_regression(store, id, &tally, error)) {
        return false;
    }
    const RegressionState state = state_rules[wanted].is_untriaged ? tally.first_state : wanted;
    const bool reopens = state_rules[state].is_open && !state_rules[tally.state].is_open;
    /* Whether it is still there, or really gone, is for the next results to say. */
    const bool is_checked = reopens || state == STATE_FIXED;
    return store_set_regression_state(store, id, state, author, note, error) &&
           (!reopens || store_revive_movements(store, id, error)) &&
           (!is_checked || store_ask_for_comparisons(store, id, error)) &&
           outbox_follow_regression(store, id, error);
}

bool regression_triage(Store *store, int64_t id, RegressionState wanted, const char *author,
                       const char *note, GError **error)
{
    return store_begin(store, error) &&
           store_end(store, triage(store, id, wanted, author, note, error), error);
}
