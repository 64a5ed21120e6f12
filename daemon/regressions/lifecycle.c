#include "regressions/lifecycle.h"

#include "regressions/alerts.h"
#include "store/regressions.h"
#include "store/watches.h"

/* What was proven does not hide behind what is only suspected, nor a new drift behind an old one
 * that started from the same commit. */
static bool may_join(const Finding *finding, const Regression *regression)
{
    const bool is_old = g_get_real_time() - regression->created > 30 * G_TIME_SPAN_DAY;
    return state_rules[regression->state].is_untriaged && !(finding->is_drift && is_old) &&
           (regression->state == STATE_CONFIRMED || !finding->is_confirmed);
}

static bool add(Store *store, Finding *finding, GError **error)
{
    g_autoptr(GPtrArray) neighbours = store_list_findings_beside(store, finding, error);
    EACH (Finding, neighbour, neighbours) {
        if (may_join(finding, &neighbour->regression)) {
            finding->regression.id = neighbour->regression.id;
            const bool widens = finding->is_drift && finding->is_confirmed;
            return store_put_finding(store, finding, error) &&
                   (!widens || store_move_regression(store, finding, error));
        }
    }
    finding->regression.state = finding->is_confirmed ? STATE_CONFIRMED : STATE_SUSPECTED;
    return neighbours && store_add_regression(store, finding, error) &&
           store_put_finding(store, finding, error);
}

bool regression_add(Store *store, Finding *finding, GError **error)
{
    return store_begin(store, error) && store_end(store, add(store, finding, error), error);
}

static char *describe_standing(const Finding *finding, const char *commit)
{
    const bool is_failure = finding->regression.kind == KIND_FAILURE;
    const char *bad = is_failure ? "It fails" : "It is not at its old level";
    const char *good = is_failure ? "It is ok again" : "Back to its old level";
    return g_strdup_printf("%s%s%.7s.", finding->standing == FINDING_STANDS ? bad : good,
                           commit ? " at " : "", commit ? commit : "");
}

static bool follow_finding(Store *store, const Finding *finding, const char *commit, GError **error)
{
    const int64_t id = finding->regression.id;
    g_autofree char *note = describe_standing(finding, commit);
    RegressionTally tally;
    if (!store_put_finding(store, finding, error) ||
        !store_tally_regression(store, id, &tally, error)) {
        return false;
    }
    if (finding->standing == FINDING_STANDS) {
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

bool regression_set_standing(Store *store, Finding *finding, Standing standing, const char *commit,
                             GError **error)
{
    const bool is_wrongly_closed =
        standing == FINDING_STANDS && finding->regression.state == STATE_FIXED;
    if (standing == finding->standing && !is_wrongly_closed) {
        return true;
    }
    finding->standing = standing;
    return store_begin(store, error) &&
           store_end(store, follow_finding(store, finding, commit, error), error);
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
           (!reopens || store_revive_findings(store, id, error)) &&
           (!is_checked || store_ask_for_comparisons(store, id, error));
}

bool regression_triage(Store *store, int64_t id, RegressionState wanted, const char *author,
                       const char *note, GError **error)
{
    return store_begin(store, error) &&
           store_end(store, triage(store, id, wanted, author, note, error), error);
}
