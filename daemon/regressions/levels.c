/* Turns the detector's changes into movements, and keeps those in step as points arrive. */
#include "regressions/detection.h"

#include "analysis/changes.h"
#include "regressions/lifecycle.h"
#include "store/regressions.h"

enum {
    SAME_PLACE = 5,  /* points by which a change may move and stay the same one */
    EDGE = 20,       /* points at the start of a window, which have too little before them */
    OLD_NEWS = 30,   /* points after which a change that was never seen is history, and no alert */
    DRIFT_GAP = 100, /* points between two small steps of one drift */
    LAST_LEVEL = 30, /* points that say where a series is now */
};

/* A movement, its value among those that the detector saw, and the change that it is about. */
typedef struct {
    Movement movement;
    int64_t index; /* -1 if it is out of view */
    const Change *change;
} Known;

/* The points of one method version. */
typedef struct {
    Examination what;
    bool higher_is_better;
    int64_t method_version;
    size_t later_points; /* of other versions, after them */
    double *values;      /* one for each commit */
    size_t *firsts;      /* of each value, in the history */
    size_t count;
    Change *changes;
    size_t change_count;
    GPtrArray *known;
} Levels;

static void levels_clear(Levels *levels)
{
    g_free(levels->what.history.points);
    g_free(levels->values);
    g_free(levels->firsts);
    free(levels->changes);
    g_clear_pointer(&levels->known, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Levels, levels_clear)

static bool is_tentative(const Movement *movement)
{
    return movement->regression.state == STATE_SUSPECTED && !movement->regression.is_announced;
}

/* Whether a movement follows what the detector makes of it, however large that gets. */
static bool may_grow(const Movement *movement)
{
    const StateRules *rules = &state_rules[movement->regression.state];
    return !movement->is_confirmed && movement->standing == MOVEMENT_STANDS &&
           (rules->is_untriaged || (rules->is_open && movement->is_drift));
}

static bool is_small(double ratio, double noise, bool is_drift)
{
    return is_drift || fabs(log(ratio)) < fmax(log(SMALLEST_STEP), 3 * noise);
}

static bool is_small_change(const Change *change)
{
    return is_small(change->ratio, change->noise, change->is_drift);
}

/* The detector takes a slow drift for a step now and then, until it has seen enough of it. */
static void join_small_steps(Levels *levels)
{
    size_t count = MIN(levels->change_count, 1);
    for (size_t i = 1; i < levels->change_count; i++) {
        Change *last = &levels->changes[count - 1];
        const Change *next = &levels->changes[i];
        if (is_small_change(last) && is_small_change(next) &&
            next->index <= last->end + DRIFT_GAP &&
            (last->after > last->before) == (next->after > next->before)) {
            last->end = next->end;
            last->after = next->after;
            last->is_drift = true;
            last->is_certain |= next->is_certain;
        } else {
            levels->changes[count++] = *next;
        }
    }
    levels->change_count = count;
}

static void find_changes(Levels *levels)
{
    const History *history = &levels->what.history;
    g_autofree Origin *origins = g_new(Origin, history->count);
    levels->values = g_new(double, history->count);
    levels->firsts = g_new(size_t, history->count);
    for (size_t i = 0; i < history->count; i++) {
        levels->values[i] = history->points[i].value;
        /* Each of a watch's nights counts, however soon it follows the last. */
        const char *commit = levels->what.watch ? NULL : history->points[i].commit;
        origins[i] = (Origin){commit, history->points[i].time};
    }
    levels->count = changes_merge_repeats(levels->values, origins, history->count, levels->firsts);
    levels->changes = changes_find(levels->values, levels->count, &levels->change_count);
    join_small_steps(levels);
}

/* The nearest change in its direction, or else the one that led to the level that it lies in:
 * backfilled points can put any distance between the two. */
static const Change *find_its_change(const Levels *levels, const Movement *movement, int64_t index)
{
    const Change *found = NULL;
    int64_t nearest = INT64_MAX;
    /* In a drift, the step that fits best wanders as points arrive. */
    const bool may_wander =
        may_grow(movement) && is_small(movement->ratio.median, movement->noise, movement->is_drift);
    for (size_t i = 0; index >= 0 && i < levels->change_count; i++) {
        const Change *change = &levels->changes[i];
        const int64_t start = (int64_t)change->index;
        const int64_t distance = MAX(MAX(start - index, index - (int64_t)change->end), 0);
        const int64_t reach = may_wander && is_small_change(change) ? DRIFT_GAP : SAME_PLACE;
        const bool is_in_its_level =
            start <= index && (i + 1 == levels->change_count || index < (int64_t)change[1].index);
        if ((change->after > change->before) == (movement->after > movement->before) &&
            (distance <= reach || is_in_its_level) && distance < nearest) {
            found = change;
            nearest = distance;
        }
    }
    return found;
}

static void locate_movements(Levels *levels)
{
    const History *history = &levels->what.history;
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0, index = 0; levels->what.movements->len && i < history->count; i++) {
        index += index + 1 < levels->count && levels->firsts[index + 1] == i;
        g_hash_table_insert(indexes, &history->points[i].result, &levels->firsts[index]);
    }
    levels->known = g_ptr_array_new_with_free_func(g_free);
    EACH (Movement, movement, levels->what.movements) {
        if (movement->regression.kind != KIND_FAILURE) {
            const size_t *first = g_hash_table_lookup(indexes, &movement->result);
            /* If its point has been excluded, the next one stands in. */
            for (size_t i = 1; !first && i < history->count; i++) {
                if (history->points[i - 1].result < movement->result &&
                    history->points[i].result > movement->result &&
                    movement->method_version == levels->method_version) {
                    first = g_hash_table_lookup(indexes, &history->points[i].result);
                }
            }
            const int64_t index = first ? first - levels->firsts : -1;
            const Known known = {*movement, index, find_its_change(levels, movement, index)};
            g_ptr_array_add(levels->known, g_memdup2(&known, sizeof known));
        }
    }
}

/* What is left of a slowdown must be neither a good part of it, nor a step in its own right. */
static bool is_little(const Movement *movement, double left)
{
    return left < fmin(cbrt(movement->ratio.median), fmax(SMALLEST_STEP, 1 + 2 * movement->noise));
}

bool detection_is_back(const Movement *movement, double value, bool higher_is_better)
{
    return isfinite(value) &&
           (!is_worse(movement->before, value, higher_is_better) ||
            is_little(movement, cost_ratio(movement->before, value, higher_is_better)));
}

static bool is_back(const Levels *levels, const Movement *movement, double level)
{
    if (movement->method_version == levels->method_version) {
        return detection_is_back(movement, level, levels->higher_is_better);
    }
    /* Levels do not carry over from an older method. What stood then is in this one's first. */
    return movement->method_version < levels->method_version &&
           movement->standing == MOVEMENT_STANDS && levels->what.history.is_whole &&
           levels->change_count > 0 &&
           is_little(movement, movement->ratio.median * cost_ratio(levels->changes[0].before, level,
                                                                   levels->higher_is_better));
}

/* Whether the last points, all after `index`, are back at the movement's old level. */
static bool ends_back(const Levels *levels, const Movement *movement, int64_t index)
{
    double last[LAST_LEVEL];
    size_t count = 0;
    for (int64_t i = (int64_t)levels->count - 1; i > index && count < LAST_LEVEL; i--) {
        if (isfinite(levels->values[i])) {
            last[count++] = levels->values[i];
        }
    }
    return count == LAST_LEVEL && movement->method_version == levels->method_version &&
           is_back(levels, movement, statistics_median(last, count));
}

/* The first later change that takes the series back to the level from before a slowdown. */
static const Change *find_undoing(const Levels *levels, const Movement *movement, int64_t index)
{
    for (size_t i = 0; i < levels->change_count; i++) {
        const Change *change = &levels->changes[i];
        if ((int64_t)change->index > index && is_back(levels, movement, change->after) &&
            !is_worse(change->before, change->after, levels->higher_is_better)) {
            return change;
        }
    }
    return NULL;
}

/* The history does not overrule a comparison, nor a watch's word on the machine. */
static bool close_if_back(const Levels *levels, Movement *movement, int64_t index, GError **error)
{
    if (movement->regression.kind != KIND_SLOWER || movement->standing != MOVEMENT_STANDS ||
        (movement->is_confirmed && levels->what.watch)) {
        return true;
    }
    const Change *undoing = find_undoing(levels, movement, index);
    if (!undoing && !ends_back(levels, movement, index)) {
        return true;
    }
    const size_t point = levels->firsts[undoing ? undoing->index : levels->count - 1];
    return regression_set_standing(levels->what.store, movement, MOVEMENT_FIXED,
                                   levels->what.history.points[point].commit, error);
}

/* A return to the level from before a slowdown is no improvement. */
static bool only_undoes(const Levels *levels, const Change *change)
{
    const bool is_higher = levels->higher_is_better;
    EACH (Known, known, levels->known) {
        const Movement *movement = &known->movement;
        const double left = movement->method_version == levels->method_version
                                ? cost_ratio(movement->before, change->after, is_higher)
                                : movement->ratio.median * cost_ratio(levels->changes[0].before,
                                                                      change->after, is_higher);
        if (movement->regression.kind == KIND_SLOWER && known->index < (int64_t)change->index &&
            (change->after == movement->before ||
             fabs(log(left)) < log(movement->ratio.median) / 3)) {
            return true;
        }
    }
    return false;
}

/* Cuts a change down to what goes beyond an earlier movement. False if that is nothing much. */
static bool take_remainder(const Levels *levels, const Known *earlier, Change *change)
{
    const double reached = earlier->movement.after;
    const bool rises = change->after > change->before;
    const double margin = fmax(SMALLEST_STEP - 1, 3 * change->noise) * fabs(reached);
    if (!((rises ? change->after - reached : reached - change->after) > margin)) {
        return false;
    }
    const double divide =
        change->is_drift ? reached + (rises ? margin : -margin) / 2 : (reached + change->after) / 2;
    size_t index = MAX(change->index, (size_t)earlier->index + 1);
    while (index < levels->count &&
           !(rises ? levels->values[index] > divide : levels->values[index] < divide)) {
        index++;
    }
    change->before = reached;
    change->index = index;
    change->end = MAX(change->end, index);
    return index < levels->count;
}

/* A series that flaps between two levels is worth a second message only once it stays. */
static bool may_be_flapping(const Levels *levels, const Change *change)
{
    bool has_been_there = false;
    EACH (Known, known, levels->known) {
        const Movement *movement = &known->movement;
        has_been_there |= movement->standing == MOVEMENT_FIXED && known->index >= 0 &&
                          known->index + OLD_NEWS >= (int64_t)change->index &&
                          is_small(movement->after / change->after, change->noise, false);
    }
    return has_been_there && change->end + OLD_NEWS / 2 > levels->count;
}

/* `known` is the movement that the change has already, or NULL. */
static bool store_change(Levels *levels, const Change *change, Known *known, GError **error)
{
    const bool is_slower = is_worse(change->before, change->after, levels->higher_is_better);
    Movement movement = {
        .regression.kind = is_slower ? KIND_SLOWER : KIND_IMPROVEMENT,
        .before = change->before,
        .after = change->after,
        .ratio = {cost_ratio(change->before, change->after, levels->higher_is_better), NAN, NAN},
        .noise = change->noise,
        .is_drift = change->is_drift,
        .is_certain = change->is_certain && !may_be_flapping(levels, change) &&
                      change->end + OLD_NEWS >= levels->count + levels->later_points,
    };
    g_autofree char *place = detection_locate(&levels->what, levels->firsts[change->index],
                                              levels->firsts[change->end], &movement);
    if (known) {
        const bool is_stored = detection_correct(&levels->what, &known->movement, &movement, error);
        movement.regression.place = NULL;
        *known = (Known){movement, (int64_t)change->index, known->change};
        return is_stored;
    }
    if (!is_slower && only_undoes(levels, change)) {
        return true;
    }
    const bool is_added = regression_add(levels->what.store, &movement, error);
    movement.regression.place = NULL;
    const Known added = {movement, (int64_t)change->index, change};
    g_ptr_array_add(levels->known, g_memdup2(&added, sizeof added));
    return is_added;
}

/* A fixed movement speaks for a change only if the series did come back. */
static bool is_about(const Levels *levels, const Known *known, const Change *change)
{
    return known->change == change &&
           (known->movement.standing == MOVEMENT_STANDS || levels->later_points > 0 ||
            find_undoing(levels, &known->movement, known->index) ||
            ends_back(levels, &known->movement, known->index));
}

static bool record(Levels *levels, const Change *change, GError **error)
{
    Known *growing = NULL;
    Known *earlier = NULL; /* which has told of the change up to its own level */
    EACH (Known, known, levels->known) {
        if (!is_about(levels, known, change)) {
            continue;
        }
        if (!may_grow(&known->movement)) {
            earlier = known;
        } else if (growing && is_tentative(&known->movement)) {
            known->change = NULL;
        } else {
            earlier = growing ? growing : earlier;
            growing = known;
        }
    }
    Change rest = *change;
    if (!earlier || take_remainder(levels, earlier, &rest)) {
        return store_change(levels, &rest, growing, error);
    }
    if (growing) {
        growing->change = NULL;
    }
    const Movement *told = &earlier->movement;
    return told->regression.state != STATE_ACKNOWLEDGED || told->is_confirmed ||
           told->standing != MOVEMENT_STANDS || store_change(levels, change, earlier, error);
}

/* Whether a suspicion that nobody was told of has lost its change. */
static bool has_melted(const Levels *levels, const Known *known)
{
    const Examination *what = &levels->what;
    const bool sees_all = what->history.is_whole && (!what->watch || known->index >= 0);
    return !known->change && is_tentative(&known->movement) &&
           known->movement.method_version == levels->method_version &&
           (sees_all || known->index >= CHANGES_WINDOW / 2);
}

static bool check(Levels *levels, GError **error)
{
    const Examination *what = &levels->what;
    find_changes(levels);
    if (levels->change_count == 0 && what->movements->len == 0) {
        return true;
    }
    if (!store_is_higher_better(what->store, what->series, &levels->higher_is_better, error)) {
        return false;
    }
    locate_movements(levels);
    for (size_t i = 0; i < levels->change_count; i++) {
        const Change *change = &levels->changes[i];
        if ((what->history.is_whole || change->index >= EDGE) && !record(levels, change, error)) {
            return false;
        }
    }
    EACH (Known, known, levels->known) {
        if (has_melted(levels, known)
                ? !store_remove_movement(what->store, &known->movement, error)
                : !close_if_back(levels, &known->movement, known->index, error)) {
            return false;
        }
    }
    return true;
}

/* Examines the points that have the method version of the one at `first`, and none before it. */
static bool check_version(const Examination *what, size_t first, GError **error)
{
    const History *all = &what->history;
    g_auto(Levels) levels = {.what = *what, .method_version = all->points[first].method_version};
    History *part = &levels.what.history;
    *part = (History){g_new(HistoryPoint, all->count), .is_whole = all->is_whole || first > 0};
    for (size_t i = first; i < all->count; i++) {
        if (all->points[i].method_version == levels.method_version) {
            part->points[part->count++] = all->points[i];
            levels.later_points = all->count - 1 - i;
        }
    }
    /* An earlier version's turn may have changed them. */
    g_autoptr(GPtrArray) movements =
        first == 0 ? g_ptr_array_ref(what->movements)
                   : store_list_movements(what->store, what->series, what->branch, error);
    levels.what.movements = movements;
    return movements && check(&levels, error);
}

/* A new way of timing moves every series, and that is no change in what was timed. */
bool detection_check_levels(const Examination *what, GError **error)
{
    const HistoryPoint *points = what->history.points;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < what->history.count; i++) {
        const bool continues = i > 0 && points[i].method_version == points[i - 1].method_version;
        if (!continues && g_hash_table_add(seen, (void *)&points[i].method_version) &&
            !check_version(what, i, error)) {
            return false;
        }
    }
    return true;
}
