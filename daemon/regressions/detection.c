#include "regressions/detection.h"

#include "analysis/changes.h"
#include "regressions/announcing.h"
#include "regressions/lifecycle.h"
#include "store/history_lock.h"
#include "store/regressions.h"

enum {
    DRIFT_WINDOW = 5 * CHANGES_WINDOW, /* points that are read while a drift may still grow */
};

/* Runs without a commit are grouped by the run. */
static char *place_of(const HistoryPoint *point)
{
    return point->commit ? g_strdup(point->commit) : g_strdup_printf("run %" PRId64, point->run);
}

char *detection_locate(const Examination *what, size_t first, size_t last, Movement *movement)
{
    const HistoryPoint *points = what->history.points;
    char *place = place_of(&points[first]);
    Regression *regression = &movement->regression;
    regression->branch = what->branch;
    regression->watch = what->watch;
    regression->place = place;
    regression->commit = movement->is_drift || what->watch ? NULL : points[first].commit;
    regression->last_good = first > 0 ? points[first - 1].commit : NULL;
    regression->first_bad = points[last].commit;
    movement->series = what->series;
    movement->result = points[first].result;
    movement->method_version = points[first].method_version;
    return place;
}

static bool is_at_its_place(const Examination *what, const Movement *movement)
{
    for (size_t i = 0; i < what->history.count; i++) {
        if (what->history.points[i].result == movement->result) {
            g_autofree char *place = place_of(&what->history.points[i]);
            return strcmp(place, movement->regression.place) == 0;
        }
    }
    return true;
}

static bool has_point_at(const History *history, const char *place)
{
    for (size_t i = 0; i < history->count; i++) {
        g_autofree char *its = place_of(&history->points[i]);
        if (strcmp(its, place) == 0) {
            return true;
        }
    }
    return false;
}

/* Whether a point from before the movement's has come after it. */
static bool is_backfilled(const Examination *what, const Movement *known, const Movement *now)
{
    for (size_t i = 1; i < what->history.count; i++) {
        if (what->history.points[i].result == known->result) {
            return what->history.points[i - 1].result > known->result;
        }
    }
    return now->result > known->result;
}

static bool correct(const Examination *what, const Movement *known, Movement *now, GError **error)
{
    Store *store = what->store;
    RegressionTally tally;
    if (!store_tally_regression(store, known->regression.id, &tally, error)) {
        return false;
    }
    const bool has_moved = strcmp(now->regression.place, known->regression.place) != 0;
    const bool is_new_evidence = is_backfilled(what, known, now);
    /* Another series was backfilled first, and this one has nothing to say against that yet. */
    if (is_new_evidence && has_moved && tally.has_several &&
        !has_point_at(&what->history, known->regression.place)) {
        return store_put_movement(store, now, error);
    }
    const bool is_tentative = tally.state == STATE_SUSPECTED && !tally.is_announced;
    /* Backfill that puts one series elsewhere than another shows that there are two causes. */
    const bool parts = is_new_evidence ? tally.has_several && !is_at_its_place(what, known)
                                       : is_tentative && !known->is_drift;
    if (has_moved && parts) {
        return store_remove_movement(store, known, error) && regression_add(store, now, error);
    }
    const bool leads = is_new_evidence || !tally.has_several || (now->is_drift && !has_moved);
    return store_put_movement(store, now, error) &&
           (!leads || store_move_regression(store, now, error));
}

bool detection_correct(const Examination *what, const Movement *known, Movement *now,
                       GError **error)
{
    const bool is_same_place =
        now->result == known->result &&
        (g_strcmp0(now->regression.last_good, known->regression.last_good) == 0 ||
         !is_backfilled(what, known, now));
    const bool is_same_size = now->regression.kind == KIND_FAILURE || now->after == known->after ||
                              fabs(known->ratio.median / now->ratio.median - 1) < 0.001;
    now->regression.id = known->regression.id;
    now->is_certain |= known->is_certain;
    if (is_same_place && is_same_size && now->is_certain == known->is_certain) {
        return true;
    }
    return store_begin(what->store, error) &&
           store_end(what->store, correct(what, known, now, error), error);
}

static bool examine(Store *store, const NewPoints *points, GError **error)
{
    g_autoptr(GPtrArray) movements =
        store_list_movements(store, points->series, points->branch, error);
    int64_t lead = CHANGES_WINDOW;
    EACH (Movement, movement, movements) {
        if (movement->is_drift && movement->standing == MOVEMENT_STANDS &&
            state_rules[movement->regression.state].is_open) {
            lead = DRIFT_WINDOW;
        }
    }
    g_auto(History) history = {0};
    if (!movements || !store_read_history(store, points->series, points->branch, points->from, lead,
                                          &history, error)) {
        return false;
    }
    const Examination what = {store, points->series, points->branch, NULL, history, movements};
    return detection_check_failures(&what, NULL, error) && detection_check_levels(&what, error);
}

static bool examine_all(Store *store, const Unseen *unseen, GCancellable *cancellable,
                        GError **error)
{
    for (guint i = 0; i < unseen->series->len; i++) {
        if (g_cancellable_set_error_if_cancelled(cancellable, error) ||
            !examine(store, &g_array_index(unseen->series, NewPoints, i), error)) {
            return false;
        }
    }
    return true;
}

bool detection_reconsider(Store *store, int64_t result, GError **error)
{
    g_auto(Unseen) unseen = {0};
    return store_locate_result(store, result, &unseen, error) &&
           examine_all(store, &unseen, NULL, error);
}

bool detection_catch_up(Store *store, GCancellable *cancellable, GError **error)
{
    const int64_t start = g_get_real_time();
    if (!store_bury_dead_import(store, error)) {
        return false;
    }
    /* What is known only halfway through a long import is not worth a message. */
    for (bool has_more = true; has_more;) {
        g_auto(Unseen) unseen = {0};
        if (!store_read_unseen(store, &unseen, error) ||
            !examine_all(store, &unseen, cancellable, error)) {
            return false;
        }
        has_more = unseen.has_more;
        if (unseen.last > unseen.seen && !store_mark_seen(store, unseen.last, error)) {
            return false;
        }
    }
    return announce_after_detection(store, start, error);
}
