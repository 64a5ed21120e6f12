#include "regressions/detection.h"

#include "analysis/changes.h"
#include "regressions/alerts.h"
#include "store/regressions.h"
#include "store/runs.h"
#include "store/series.h"

enum {
    SAME_PLACE = 5,  /* points by which a change may move and stay the same one */
    EDGE = 20,       /* points at the start of a window, which have too little before them */
    OLD_NEWS = 30,   /* points after which a change that was never seen is history, and no alert */
    BATCH = 1000000, /* results */
};

typedef struct {
    Store *store;
    const Examination *what;
    History history;
    Json *cases;
    bool higher_is_better;
    size_t *firsts; /* of each value that the detector saw, in `history` */
    size_t count;
    int64_t method_version; /* of all the points, once they have been parted by it */
    double first_level;
    size_t later_points; /* of other versions, after them */
} Subject;

static void subject_clear(Subject *subject)
{
    history_clear(&subject->history);
    json_object_put(subject->cases);
    g_free(subject->firsts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

static bool subject_load(Subject *subject, int64_t lead, GError **error)
{
    const Examination *what = subject->what;
    subject->cases = store_list_cases(subject->store, what->series, what->branch, error);
    return subject->cases && store_read_history(subject->store, what->series, what->branch,
                                                what->from, lead, &subject->history, error);
}

/* Runs without a commit are grouped by the run. */
static char *place_of(const HistoryPoint *point)
{
    return point->commit ? g_strdup(point->commit) : g_strdup_printf("run %" PRId64, point->run);
}

static bool report_failure(const Subject *subject, const HistoryPoint *first, GError **error)
{
    g_autoptr(Json) result = store_get_result(subject->store, first->result, error);
    g_autoptr(Json) detail = json_object_new_object();
    g_autofree char *place = place_of(first);
    json_copy(detail, result, "status");
    json_copy(detail, result, "reason");
    const Movement movement = {
        .kind = "failure",
        .branch = subject->what->branch,
        .place = place,
        .commit = first->commit,
        .last_good = first[-1].commit,
        .first_bad = first->commit,
        .watch = subject->what->watch,
        .is_confirmed = true,
        .result = first->result,
        .ratio = NAN,
        .is_certain = true,
        .detail = detail,
    };
    return result && store_add_movement(subject->store, &movement, error);
}

static bool check_status(const Subject *subject, GError **error)
{
    const History *history = &subject->history;
    size_t first = history->count;
    while (first > 0 && history->points[first - 1].has_failed) {
        first--;
    }
    const bool fails = first < history->count;
    bool is_known = false;
    JSON_EACH (c, history->count ? subject->cases : NULL) {
        if (!json_text_is(c, "kind", "failure") || json_flag(c, "fixed")) {
            continue;
        }
        is_known = true;
        if (!fails &&
            !alerts_fix_case(subject->store, json_int(c, "regression"), subject->what->series,
                             history->points[first - 1].commit, error)) {
            return false;
        }
    }
    return !fails || first == 0 || is_known ||
           report_failure(subject, &history->points[first], error);
}

bool detection_check_status(Store *store, const Examination *what, GError **error)
{
    g_auto(Subject) subject = {.store = store, .what = what};
    return subject_load(&subject, 2, error) && check_status(&subject, error);
}

static Change *find_changes(Subject *subject, size_t *change_count)
{
    const History *history = &subject->history;
    g_autofree double *values = g_new(double, history->count);
    g_autofree Origin *origins = g_new(Origin, history->count);
    for (size_t i = 0; i < history->count; i++) {
        values[i] = history->points[i].value;
        origins[i] = (Origin){history->points[i].commit, history->points[i].time};
    }
    subject->firsts = g_new(size_t, history->count);
    subject->count = changes_merge_repeats(values, origins, history->count, subject->firsts);
    return changes_find(values, subject->count, change_count);
}

/* Gives each case in the window the "index" of its value. */
static void locate_cases(const Subject *subject)
{
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0, index = 0; json_length(subject->cases) && i < subject->history.count; i++) {
        index += index + 1 < subject->count && subject->firsts[index + 1] == i;
        g_hash_table_insert(indexes, &subject->history.points[i].result, &subject->firsts[index]);
    }
    JSON_EACH (c, subject->cases) {
        const int64_t result = json_int(c, "result");
        const size_t *first = g_hash_table_lookup(indexes, &result);
        json_set_int(c, "index", first ? first - subject->firsts : -1);
    }
}

static double cost_ratio(const Subject *subject, double after, double before)
{
    return subject->higher_is_better ? before / after : after / before;
}

static bool is_tentative(const Json *c)
{
    return json_text_is(c, "state", "suspected") && !json_flag(c, "announced");
}

static Json *find_case(const Subject *subject, const Change *change, double ratio)
{
    JSON_EACH (c, subject->cases) {
        const int64_t index = json_int(c, "index");
        if (index >= 0 && json_get(c, "ratio") && (json_number(c, "ratio") > 1) == (ratio > 1) &&
            index + SAME_PLACE >= (int64_t)change->index &&
            index <= (int64_t)change->end + SAME_PLACE) {
            return c;
        }
    }
    return NULL;
}

/* How much of a case's slowdown is left after a change; NaN if that cannot be told. */
static double slowdown_left(const Subject *subject, const Json *c, const Change *change)
{
    const int64_t method_version = json_int(c, "method_version");
    if (method_version == subject->method_version) {
        return cost_ratio(subject, change->after, json_number(c, "before"));
    }
    /* Levels do not carry over from an older method. What stood then is in this one's first. */
    const bool carries_over = method_version < subject->method_version && !json_flag(c, "fixed") &&
                              subject->history.is_whole;
    return carries_over
               ? json_number(c, "ratio") * cost_ratio(subject, change->after, subject->first_level)
               : NAN;
}

/* Closes the earlier slowdowns that this change undoes, and says whether there were any. */
static bool close_undone(const Subject *subject, const Change *change, bool *undoes, GError **error)
{
    const HistoryPoint *point = &subject->history.points[subject->firsts[change->index]];
    JSON_EACH (c, subject->cases) {
        const double left = slowdown_left(subject, c, change);
        if (!json_text_is(c, "kind", "slower") || json_int(c, "index") >= (int64_t)change->index ||
            !(left < cbrt(json_number(c, "ratio")))) {
            continue;
        }
        *undoes |= left > 1 / cbrt(json_number(c, "ratio"));
        if (!json_flag(c, "fixed") &&
            !alerts_fix_case(subject->store, json_int(c, "regression"), subject->what->series,
                             point->commit, error)) {
            return false;
        }
        json_set_flag(c, "fixed", true);
    }
    return true;
}

static Json *describe(const Change *change)
{
    Json *detail = json_object_new_object();
    json_set_number(detail, "before", change->before);
    json_set_number(detail, "after", change->after);
    json_set_number(detail, "noise", change->noise);
    json_set_flag(detail, "drift", change->is_drift);
    json_set_flag(detail, "unconfirmed", true);
    return detail;
}

static bool add_case(Subject *subject, const Change *change, Movement *movement, GError **error)
{
    const Examination *what = subject->what;
    const HistoryPoint *first = &subject->history.points[subject->firsts[change->index]];
    const HistoryPoint *last = &subject->history.points[subject->firsts[change->end]];
    g_autofree char *place = place_of(first);
    movement->kind = movement->ratio > 1 ? "slower" : "improvement";
    movement->branch = what->branch;
    movement->watch = what->watch;
    movement->place = place;
    movement->commit = change->is_drift ? NULL : first->commit;
    movement->last_good = first[-1].commit;
    movement->first_bad = last->commit;
    movement->result = first->result;
    g_autoptr(Json) known = g_steal_pointer(&subject->cases);
    if (!store_add_movement(subject->store, movement, error) ||
        !(subject->cases = store_list_cases(subject->store, what->series, what->branch, error))) {
        return false;
    }
    locate_cases(subject);
    return true;
}

static bool record(Subject *subject, const Change *change, GHashTable *seen, GError **error)
{
    const int64_t series = subject->what->series;
    g_autoptr(Json) detail = describe(change);
    Movement movement = {
        .ratio = cost_ratio(subject, change->after, change->before),
        .is_certain =
            change->is_certain && change->end + OLD_NEWS >= subject->count + subject->later_points,
        .detail = detail,
    };
    bool undoes = false;
    if (movement.ratio < 1 && !close_undone(subject, change, &undoes, error)) {
        return false;
    }
    const Json *known = find_case(subject, change, movement.ratio);
    const int64_t regression = json_int(known, "regression");
    if (known && (!is_tentative(known) || json_int(known, "index") == (int64_t)change->index)) {
        g_hash_table_add(seen, GSIZE_TO_POINTER(json_int(known, "result")));
        const bool is_news = !(fabs(json_number(known, "ratio") / movement.ratio - 1) < 0.001) ||
                             movement.is_certain > json_flag(known, "certain");
        return !is_news || !json_flag(known, "unconfirmed") ||
               store_update_case(subject->store, regression, series, &movement, error);
    }
    g_hash_table_add(
        seen, GSIZE_TO_POINTER(subject->history.points[subject->firsts[change->index]].result));
    return (!known || store_remove_case(subject->store, regression, series, error)) &&
           (undoes || add_case(subject, change, &movement, error));
}

static bool check_levels(Subject *subject, GError **error)
{
    size_t count = 0;
    g_autofree Change *changes = find_changes(subject, &count);
    if (count == 0 && json_length(subject->cases) == 0) {
        return true;
    }
    g_autoptr(Json) series = store_get_series(subject->store, subject->what->series, error);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const bool is_whole = subject->history.is_whole;
    subject->first_level = count > 0 ? changes[0].before : NAN;
    subject->higher_is_better = json_flag(series, "higher_is_better");
    locate_cases(subject);
    for (size_t i = 0; series && i < count; i++) {
        if ((is_whole || changes[i].index >= EDGE) && !record(subject, &changes[i], seen, error)) {
            return false;
        }
    }
    JSON_EACH (c, series ? subject->cases : NULL) {
        const bool is_in_view = is_whole || json_int(c, "index") >= CHANGES_WINDOW / 2;
        if (is_in_view && is_tentative(c) &&
            json_int(c, "method_version") == subject->method_version &&
            !g_hash_table_contains(seen, GSIZE_TO_POINTER(json_int(c, "result"))) &&
            !store_remove_case(subject->store, json_int(c, "regression"), subject->what->series,
                               error)) {
            return false;
        }
    }
    return series != NULL;
}

/* Examines the points that have the method version of the one at `first`, and none before it. */
static bool check_version(const Subject *whole, size_t first, GError **error)
{
    const History *all = &whole->history;
    g_auto(Subject) part = {
        .store = whole->store,
        .what = whole->what,
        .history.points = g_new(HistoryPoint, all->count),
        .history.is_whole = all->is_whole || first > 0,
        .method_version = all->points[first].method_version,
    };
    for (size_t i = first; i < all->count; i++) {
        if (all->points[i].method_version == part.method_version) {
            part.history.points[part.history.count++] = all->points[i];
            part.later_points = all->count - 1 - i;
        }
    }
    /* An earlier version's turn may have changed them. */
    part.cases = first == 0
                     ? json_object_get(whole->cases)
                     : store_list_cases(part.store, part.what->series, part.what->branch, error);
    return part.cases && check_levels(&part, error);
}

/* A new way of timing moves every series, and that is no change in what was timed. */
static bool check_each_version(const Subject *whole, GError **error)
{
    const HistoryPoint *points = whole->history.points;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < whole->history.count; i++) {
        const bool continues = i > 0 && points[i].method_version == points[i - 1].method_version;
        if (!continues && g_hash_table_add(seen, (void *)&points[i].method_version) &&
            !check_version(whole, i, error)) {
            return false;
        }
    }
    return true;
}

bool detection_examine(Store *store, const Examination *what, GError **error)
{
    g_auto(Subject) subject = {.store = store, .what = what};
    return subject_load(&subject, CHANGES_WINDOW, error) && check_status(&subject, error) &&
           check_each_version(&subject, error);
}

bool detection_examine_item(Store *store, const Json *item, GError **error)
{
    const Examination what = {
        .series = json_int(item, "series"),
        .branch = json_text(item, "branch"),
        .from = json_int(item, "from"),
    };
    return json_flag(item, "watched") || detection_examine(store, &what, error);
}

static bool examine_batch(Store *store, int64_t *count, GCancellable *cancellable, GError **error)
{
    g_auto(Unseen) unseen = {0};
    if (!store_read_unseen(store, BATCH, &unseen, error)) {
        return false;
    }
    for (guint i = 0; i < unseen.series->len; i++) {
        const NewPoints *points = &g_array_index(unseen.series, NewPoints, i);
        const Examination what = {points->series, points->branch, .from = points->from};
        if (g_cancellable_set_error_if_cancelled(cancellable, error) ||
            !detection_examine(store, &what, error)) {
            return false;
        }
    }
    *count = unseen.last - unseen.seen;
    return *count <= 0 || store_mark_seen(store, unseen.last, error);
}

bool detection_catch_up(Store *store, GCancellable *cancellable, GError **error)
{
    /* What is known only halfway through a long import is not worth a message. */
    for (int64_t count = BATCH; count == BATCH;) {
        if (!examine_batch(store, &count, cancellable, error)) {
            return false;
        }
    }
    return alerts_announce(store, NULL, error);
}
