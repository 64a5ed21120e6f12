/* A backfill's steps as regressions, which are marked and never announced. */
#include "watch/past.h"

#include "regressions/alerts.h"
#include "regressions/lifecycle.h"
#include "store/regressions.h"

/* A step came after one commit, and by the other. */
typedef struct {
    int good;
    int bad;
} Span;

static Span span_of(const Past *past, const Regression *regression)
{
    return (Span){past_number_of(past, regression->last_good),
                  past_number_of(past, regression->first_bad)};
}

/* The first reading that shows it. The far end of its stretch always has one. */
static int64_t find_result(const Track *track, guint number)
{
    guint i = 0;
    while (i + 1 < track->samples->len &&
           g_array_index(track->samples, Sample, i).number < number) {
        i++;
    }
    return g_array_index(track->samples, Sample, i).result;
}

static bool is_inside(Span inner, Span outer)
{
    return inner.bad >= 0 && inner.good >= outer.good && inner.bad <= outer.bad;
}

static bool is_alike(const Movement *known, const Movement *movement)
{
    return known->regression.kind == movement->regression.kind && known->is_confirmed;
}

/* A backfill's range that nobody has triaged gives way to the steps in it. */
static bool may_give_way(const Movement *movement)
{
    const RegressionState state = movement->regression.state;
    return movement->is_backfilled && movement->range_end &&
           (state_rules[state].is_untriaged || state == STATE_FIXED);
}

static GPtrArray *list_parts(const Past *past, const Movement *whole, const GPtrArray *movements)
{
    const Span span = span_of(past, &whole->regression);
    GPtrArray *parts = g_ptr_array_new();
    EACH (Movement, known, movements) {
        const Span its = span_of(past, &known->regression);
        if (is_alike(known, whole) && its.good >= 0 && is_inside(its, span) &&
            !is_inside(span, its)) {
            g_ptr_array_add(parts, known);
        }
    }
    return parts;
}

/* Ranges count for nothing, as they may overlap. */
static bool add_up_to(const GPtrArray *parts, const Movement *whole)
{
    double rest = fabs(log(whole->ratio.median));
    bool has_commit = false;
    EACH (Movement, part, parts) {
        has_commit |= !part->range_end;
        rest -= part->range_end ? 0 : fabs(log(part->ratio.median));
    }
    return has_commit && rest < log(SMALLEST_STEP);
}

static void mark(const Past *past, const Regression *regression)
{
    g_hash_table_insert(past->marked, g_memdup2(&regression->id, sizeof regression->id),
                        GINT_TO_POINTER(span_of(past, regression).bad));
}

/* Marks, in its place, what a night or an earlier backfill has proven of the same change. */
static bool mark_known(const Past *past, const Movement *movement, const GPtrArray *movements)
{
    const Span span = span_of(past, &movement->regression);
    EACH (Movement, known, movements) {
        const Span its = span_of(past, &known->regression);
        if (is_alike(known, movement) && is_inside(span, its) &&
            (is_inside(its, span) || !may_give_way(known))) {
            mark(past, &known->regression);
            return true;
        }
    }
    g_autoptr(GPtrArray) parts = list_parts(past, movement, movements);
    const bool is_known = add_up_to(parts, movement);
    EACH (Movement, part, is_known ? parts : NULL) {
        mark(past, &part->regression);
    }
    return is_known;
}

static bool remove_explained_ranges(const Past *past, const Subject *subject, GError **error)
{
    g_autoptr(GPtrArray) movements = night_list_movements(&past->night, subject, error);
    EACH (Movement, movement, movements) {
        g_autoptr(GPtrArray) parts = list_parts(past, movement, movements);
        if (may_give_way(movement) && add_up_to(parts, movement) &&
            !store_remove_movement(past->night.store, movement, error)) {
            return false;
        }
    }
    return movements != NULL;
}

static bool store_step(const Past *past, const Subject *subject, Movement *movement, GError **error)
{
    g_autoptr(GPtrArray) movements = night_list_movements(&past->night, subject, error);
    if (!movements || mark_known(past, movement, movements)) {
        return movements != NULL;
    }
    if (!regression_add(past->night.store, movement, error)) {
        return false;
    }
    mark(past, &movement->regression);
    return remove_explained_ranges(past, subject, error);
}

bool old_steps_record(Night *night, const Step *step, const Lead *lead, GError **error)
{
    Past *past = (Past *)night;
    const double ratio = lead->outcome.ratio.median;
    lead->subject->moves++;
    /* A slow drift is plain on the chart, and would get a mark in every stretch. */
    if (step->is_gradual && ratio < SMALLEST_STEP && ratio > 1 / SMALLEST_STEP) {
        return true;
    }
    const guint good = (guint)past_number_of(past, step->good.commit);
    const guint bad = (guint)past_number_of(past, step->bad.commit);
    Movement movement;
    if (!past_read(past, good, error) || !past_read(past, bad, error) ||
        !movements_describe_step(night, step, lead, &movement, error)) {
        return false;
    }
    g_autoptr(Json) evidence = movement.regression.evidence;
    movement.result = find_result((Track *)lead->subject, bad);
    movement.is_backfilled = true;
    movement.is_certain = false;
    night->last_blamed = step->why_range ? night->last_blamed : step->bad.commit;
    return store_begin(night->store, error) &&
           store_end(night->store, store_step(past, lead->subject, &movement, error), error);
}

/* ---- Fixes ---- */

static bool is_old_slowdown(const Movement *movement)
{
    return movement->regression.kind == KIND_SLOWER && movement->is_backfilled &&
           movement->standing == MOVEMENT_STANDS &&
           state_rules[movement->regression.state].is_followed;
}

static bool was_run(const Past *past, const char *commit)
{
    return commit && g_hash_table_contains(past->night.run_commits, commit);
}

/* From just before a slowdown to each gain after it. */
static void add_chances(const Past *past, Track *track, const Movement *slowdown,
                        const GPtrArray *movements, GPtrArray *stretches)
{
    const Span slow = span_of(past, &slowdown->regression);
    EACH (Movement, gain, movements) {
        const Span fast = span_of(past, &gain->regression);
        if (gain->regression.kind == KIND_IMPROVEMENT && fast.bad > slow.bad &&
            was_run(past, slowdown->baseline) && was_run(past, gain->regression.first_bad)) {
            stretches_add(stretches, track, (guint)slow.good, (guint)fast.bad);
        }
    }
}

static bool close_if_fixed(const Past *past, const Stretch *stretch, const Lead *lead,
                           GError **error)
{
    g_autoptr(GPtrArray) movements = night_list_movements(&past->night, lead->subject, error);
    EACH (Movement, movement, movements) {
        if (is_old_slowdown(movement) &&
            past_number_of(past, movement->baseline) == (int)stretch->from &&
            shows_fix(&lead->outcome, movement->ratio.median) &&
            !regression_set_standing(past->night.store, movement, MOVEMENT_FIXED,
                                     past_build(past, stretch->to).commit, error)) {
            return false;
        }
    }
    return movements != NULL;
}

static int earliest_end_first(const void *left, const void *right)
{
    return (int)(*(Stretch *const *)left)->to - (int)(*(Stretch *const *)right)->to;
}

bool old_steps_close_fixed(Past *past, GError **error)
{
    g_autoptr(GPtrArray) stretches = stretches_new();
    EACH (Track, track, past->tracks) {
        g_autoptr(GPtrArray) movements = night_list_movements(&past->night, &track->subject, error);
        if (!movements) {
            return false;
        }
        EACH (Movement, movement, movements) {
            if (is_old_slowdown(movement)) {
                add_chances(past, track, movement, movements, stretches);
            }
        }
    }
    g_ptr_array_sort(stretches, earliest_end_first);
    EACH (Stretch, stretch, stretches) {
        g_autoptr(GPtrArray) answers = past_compare(past, stretch, error);
        if (!answers) {
            return false;
        }
        EACH (Lead, lead, answers) {
            if (!close_if_fixed(past, stretch, lead, error)) {
                return false;
            }
        }
    }
    return true;
}

/* ---- The list ---- */

static int oldest_first(const void *left, const void *right, void *marked)
{
    const int by_commit = GPOINTER_TO_INT(g_hash_table_lookup(marked, left)) -
                          GPOINTER_TO_INT(g_hash_table_lookup(marked, right));
    return by_commit ? by_commit : (int)(*(const int64_t *)left - *(const int64_t *)right);
}

Json *old_steps_list(const Past *past, GError **error)
{
    static const char *const shown[] = {"id",        "kind",  "state",   "commit", "last_good",
                                        "first_bad", "ratio", "subject", "title",  "series"};
    g_autoptr(GList) ids =
        g_list_sort_with_data(g_hash_table_get_keys(past->marked), oldest_first, past->marked);
    g_autoptr(Json) steps = json_object_new_array();
    for (const GList *id = ids; id; id = id->next) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(Json) regression =
            alerts_get_regression(past->night.store, *(const int64_t *)id->data, &failure);
        /* It may have given way to narrower ones. */
        if (error_code(failure) == ERROR_NOT_FOUND) {
            continue;
        }
        if (!propagate_if_set(error, &failure)) {
            return NULL;
        }
        Json *step = json_append_object(steps);
        for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
            json_set(step, shown[i], json_object_get(json_get(regression, shown[i])));
        }
        json_set_text(step, "why_range", json_text(json_get(regression, "evidence"), "why_range"));
    }
    return g_steal_pointer(&steps);
}
