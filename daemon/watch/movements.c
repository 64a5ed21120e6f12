/* What a night's comparisons do to regressions and to baselines. */
#include "watch/inquiry.h"

#include "regressions/detection.h"
#include "regressions/lifecycle.h"
#include "store/regressions.h"
#include "watch/evidence.h"

enum { DRIFT_GAP = 7 }; /* nights between two small steps of one drift */

static Movement new_movement(const Night *night, RegressionKind kind, const Lead *lead)
{
    const Suspicion *suspicion = &lead->subject->suspicion;
    return (Movement){
        .regression = {.kind = kind, .branch = night->branch, .watch = night->key.watch},
        .series = lead->subject->baseline->series,
        .result = suspicion->first ? suspicion->first->result : 0,
        .before = lead->outcome.before,
        .after = lead->outcome.after,
        .ratio = lead->outcome.ratio,
        .noise = isfinite(suspicion->noise) ? suspicion->noise : lead->outcome.noise,
        .has_unchanged_code = lead->outcome.code == CODE_MOVED,
        .is_confirmed = true,
        .is_certain = true,
    };
}

static bool is_standing_slowdown(const Movement *movement)
{
    return movement->regression.kind == KIND_SLOWER && movement->standing == MOVEMENT_STANDS &&
           movement->baseline;
}

bool movements_withdraw(const Night *night, const Subject *subject, GError **error)
{
    g_autoptr(GPtrArray) movements = night_list_movements(night, subject, error);
    EACH (Movement, movement, movements) {
        if (movement->regression.state == STATE_SUSPECTED &&
            movement->result > subject->compared_from &&
            !store_remove_movement(night->store, movement, error)) {
            return false;
        }
    }
    return movements != NULL;
}

/* ---- Fixes ---- */

/* What a build has undone. Nothing is stored until the baseline moves with it. */
typedef struct {
    GPtrArray *movements; /* all of the series' */
    GPtrArray *fixed;
    GPtrArray *standing;
    Outcome oldest; /* against the build from before the oldest that is fixed */
    bool has_oldest;
    bool is_unclear;
} Review;

static void review_clear(Review *review)
{
    g_clear_pointer(&review->movements, g_ptr_array_unref);
    g_clear_pointer(&review->fixed, g_ptr_array_unref);
    g_clear_pointer(&review->standing, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Review, review_clear)

/* Nobody was told of what a backfill found, so that takes nothing from an improvement. */
static void review_add(Review *review, Movement *movement, const Outcome *outcome)
{
    const bool is_fixed = shows_fix(outcome, movement->ratio.median);
    if (is_fixed) {
        g_ptr_array_add(review->fixed, movement);
    }
    if (movement->is_backfilled) {
        return;
    }
    if (is_fixed) {
        review->oldest = review->has_oldest ? review->oldest : *outcome;
        review->has_oldest = true;
    } else if (outcome->verdict == VERDICT_SLOWER) {
        g_ptr_array_add(review->standing, movement);
    } else if (conclude(outcome) == CONCLUSION_UNDECIDED) {
        review->is_unclear = true;
    }
}

/* `lead` has compared `new` with `old`. Both sides are built today, so that a change of toolchain
 * neither hides a fix nor makes one. */
static bool review_slowdowns(const Night *night, Build old, Build new, const Lead *lead,
                             Review *review, GError **error)
{
    *review = (Review){night_list_movements(night, lead->subject, error), g_ptr_array_new(),
                       g_ptr_array_new(), .oldest = lead->outcome};
    EACH (Movement, movement, review->movements) {
        const RegressionState state = movement->regression.state;
        /* Whoever dismissed a slowdown does not take its revert for an improvement. Neither that
         * nor an old one is worth a comparison every week. */
        const bool is_of_interest = (state_rules[state].is_followed && !movement->is_backfilled) ||
                                    ((state_rules[state].is_followed || state == STATE_DISMISSED) &&
                                     lead->outcome.verdict == VERDICT_FASTER);
        /* Another card of this model, which shares the series, may have seen the fix first. */
        const bool is_this_fix = lead->outcome.verdict == VERDICT_FASTER &&
                                 movement->regression.kind == KIND_SLOWER && movement->baseline &&
                                 g_strcmp0(movement->fixed_by, new.commit) == 0;
        if (!(is_standing_slowdown(movement) || is_this_fix) || !is_of_interest) {
            continue;
        }
        Outcome outcome = lead->outcome;
        if ((old.checkpoint || strcmp(movement->baseline, old.commit) != 0) &&
            !night_compare_one(night, (Build){movement->baseline, 0}, new, lead->subject,
                               night->threshold, &outcome, error)) {
            return false;
        }
        review_add(review, movement, &outcome);
        lead->subject->stays_due |= review->is_unclear;
    }
    return review->movements != NULL;
}

static bool apply_review(const Night *night, const Review *review, const char *commit,
                         GError **error)
{
    EACH (Movement, movement, review->fixed) {
        if (!regression_set_standing(night->store, movement, MOVEMENT_FIXED, commit, error)) {
            return false;
        }
    }
    EACH (Movement, movement, review->standing) {
        if (!regression_set_standing(night->store, movement, MOVEMENT_STANDS, commit, error)) {
            return false;
        }
    }
    return true;
}

bool movements_check_fixes(const Night *night, Build old, const Lead *lead, GError **error)
{
    g_auto(Review) review = {0};
    return !lead->subject->is_due ||
           (review_slowdowns(night, old, (Build){night->commit, 0}, lead, &review, error) &&
            apply_review(night, &review, night->commit, error));
}

/* ---- Steps ---- */

static bool is_small(const Movement *movement)
{
    return movement->is_drift || movement->ratio.median < SMALLEST_STEP;
}

/* The open slowdown of which a small one is only the next part, or NULL. */
static const Movement *find_drift(const Subject *subject, const GPtrArray *movements,
                                  const Movement *next)
{
    const Movement *last = NULL;
    EACH (Movement, movement, movements) {
        const bool is_later = !last || movement->result >= last->result;
        if (movement->regression.kind == KIND_SLOWER && movement->is_confirmed &&
            !movement->is_backfilled && is_later) {
            last = movement;
        }
    }
    const bool is_soon =
        next->is_drift || subject->moves > 0 || subject->suspicion.nights <= DRIFT_GAP;
    return last && is_standing_slowdown(last) && state_rules[last->regression.state].is_open &&
                   is_small(last) && is_small(next) && is_soon
               ? last
               : NULL;
}

bool movements_describe_step(const Night *night, const Step *step, const Lead *lead,
                             Movement *movement, GError **error)
{
    const bool is_slower = lead->outcome.verdict == VERDICT_SLOWER;
    *movement = new_movement(night, is_slower ? KIND_SLOWER : KIND_IMPROVEMENT, lead);
    night_locate(night, step, &movement->regression);
    movement->baseline = step->good.commit;
    movement->range_end = step->why_range ? step->bad.commit : NULL;
    movement->is_drift = step->is_gradual;
    movement->regression.evidence = evidence_of_step(night, step, lead, error);
    return movement->regression.evidence != NULL;
}

/* With `grown`, it takes the place of that movement. */
static bool store_step(const Night *night, const Step *step, const Lead *lead,
                       const Movement *grown, GError **error)
{
    Movement movement;
    if (!movements_describe_step(night, step, lead, &movement, error)) {
        return false;
    }
    g_autoptr(Json) evidence = movement.regression.evidence;
    if (!grown) {
        return regression_add(night->store, &movement, error);
    }
    movement.regression.id = grown->regression.id;
    movement.result = grown->result;
    return store_put_movement(night->store, &movement, error) &&
           store_move_regression(night->store, &movement, error);
}

static bool store_machine_change(const Night *night, const Lead *lead, GError **error)
{
    Movement movement = new_movement(night, KIND_MACHINE, lead);
    g_autoptr(Json) evidence = evidence_of_machine(night, lead);
    g_autofree char *place = g_strdup_printf("job %" PRId64, night->job);
    movement.regression.place = place;
    movement.regression.evidence = evidence;
    return regression_add(night->store, &movement, error);
}

/* From tonight on, its readings are held against tonight's. */
static bool start_level(const Night *night, Subject *subject, GError **error)
{
    subject->baseline->since = subject->tonight->result;
    return night_put_baseline(night, subject->baseline, error);
}

/* Ends the transaction that has recorded a step, or failed to. */
static bool move_baseline(const Night *night, Subject *subject, const Step *step, bool is_recorded,
                          GError **error)
{
    char *commit = g_strdup(step->bad.commit);
    g_free(subject->baseline->commit);
    subject->baseline->commit = commit;
    subject->moves++;
    return store_end(night->store, is_recorded && start_level(night, subject, error), error);
}

static bool begin_step(const Night *night, const Subject *subject, GError **error)
{
    if (!store_begin(night->store, error)) {
        return false;
    }
    return movements_withdraw(night, subject, error) || store_end(night->store, false, error);
}

static bool record_toolchain(const Night *night, const Step *step, const Lead *lead, GError **error)
{
    if (!begin_step(night, lead->subject, error)) {
        return false;
    }
    lead->subject->gains_by_toolchain = lead->outcome.verdict == VERDICT_FASTER;
    const bool is_recorded =
        (lead->outcome.verdict != VERDICT_SLOWER || store_machine_change(night, lead, error)) &&
        store_add_watch_build(night->store, &night->key, step->good.commit, 0, error);
    return move_baseline(night, lead->subject, step, is_recorded, error);
}

static bool record_slowdown(const Night *night, const Step *step, const Lead *lead, GError **error)
{
    g_autoptr(GPtrArray) movements = night_list_movements(night, lead->subject, error);
    const Movement next = {.ratio = lead->outcome.ratio, .is_drift = step->is_gradual};
    const Movement *drift = find_drift(lead->subject, movements, &next);
    double largest = INFINITY;
    if (!movements ||
        (drift && !store_find_largest_step(night->store, drift->regression.id, &largest, error))) {
        return false;
    }
    /* Where another series made a real step, the regression stays with its commit. */
    Lead whole = {.subject = lead->subject};
    const Step all = {
        {drift ? drift->baseline : NULL, 0}, step->bad, WHY_GRADUAL, true, .probes = step->probes};
    if ((largest < SMALLEST_STEP && !night_compare_one(night, all.good, all.bad, lead->subject,
                                                       night->threshold, &whole.outcome, error)) ||
        !begin_step(night, lead->subject, error)) {
        return false;
    }
    const bool is_recorded = whole.outcome.verdict == VERDICT_SLOWER
                                 ? store_step(night, &all, &whole, drift, error)
                                 : store_step(night, step, lead, NULL, error);
    return move_baseline(night, lead->subject, step, is_recorded, error);
}

/* Only what goes beyond the slowdowns that it undoes is an improvement. */
static bool record_speedup(const Night *night, const Step *step, const Lead *lead, GError **error)
{
    g_auto(Review) review = {0};
    if (!review_slowdowns(night, step->good, step->bad, lead, &review, error) ||
        !begin_step(night, lead->subject, error)) {
        return false;
    }
    const Lead beyond = {lead->subject, review.oldest};
    const bool is_improvement =
        review.standing->len == 0 && !review.is_unclear && beyond.outcome.verdict == VERDICT_FASTER;
    const bool is_recorded = apply_review(night, &review, step->bad.commit, error) &&
                             (!is_improvement || store_step(night, step, &beyond, NULL, error));
    return move_baseline(night, lead->subject, step, is_recorded, error);
}

bool movements_record_step(Night *night, const Step *step, const Lead *lead, GError **error)
{
    if (strcmp(step->good.commit, step->bad.commit) == 0) {
        return record_toolchain(night, step, lead, error);
    }
    night->last_blamed = step->why_range ? night->last_blamed : step->bad.commit;
    return lead->outcome.verdict == VERDICT_SLOWER ? record_slowdown(night, step, lead, error)
                                                   : record_speedup(night, step, lead, error);
}

/* ---- The history ---- */

bool movements_record_machine(const Night *night, const Lead *lead, GError **error)
{
    Subject *subject = lead->subject;
    Lead readings = *lead;
    Outcome *outcome = &readings.outcome;
    outcome->before = subject->suspicion.level;
    outcome->after = subject->tonight->value;
    outcome->ratio = (Estimate){
        cost_ratio(outcome->before, outcome->after, subject->baseline->higher_is_better), NAN, NAN};
    return store_begin(night->store, error) &&
           store_end(night->store,
                     store_machine_change(night, &readings, error) &&
                         start_level(night, subject, error),
                     error);
}

/* How many of the last nights in a row were at the level from before a movement. */
static size_t count_nights_back(const Subject *subject, const Movement *movement)
{
    size_t count = 0;
    for (const HistoryPoint *point = subject->tonight;
         point->result > movement->result && point->method_version == movement->method_version &&
         detection_is_back(movement, point->value, subject->baseline->higher_is_better);
         point--) {
        if (++count == RECOVERY_RUNS || point == subject->nights.points) {
            break;
        }
    }
    return count;
}

/* No old build can say whether the machine has recovered, or what was never confirmed is gone. */
static bool follow_level(const Night *night, Subject *subject, Movement *movement, GError **error)
{
    const size_t back = count_nights_back(subject, movement);
    const bool is_machine = movement->regression.kind == KIND_MACHINE;
    const bool was_recovering = movement->standing == MOVEMENT_RECOVERS;
    const double left =
        cost_ratio(movement->before, subject->tonight->value, subject->baseline->higher_is_better);
    Standing standing = movement->standing;
    /* Once a commit has moved the level, it says no more about the machine. */
    if (back == RECOVERY_RUNS || (was_recovering && subject->moves > 0)) {
        standing = MOVEMENT_FIXED;
    } else if (back > 0 && is_machine) {
        standing = MOVEMENT_RECOVERS;
    } else if (was_recovering && left > sqrt(movement->ratio.median)) {
        standing =
            state_rules[movement->regression.state].is_followed ? MOVEMENT_STANDS : MOVEMENT_FIXED;
    }
    if (standing == movement->standing) {
        return true;
    }
    const bool has_turned = standing == MOVEMENT_RECOVERS || standing == MOVEMENT_STANDS;
    return regression_set_standing(night->store, movement, standing, NULL, error) &&
           (!has_turned || subject->is_undecided || start_level(night, subject, error));
}

bool movements_follow_history(const Night *night, Subject *subject, GError **error)
{
    g_autoptr(GPtrArray) movements = night_list_movements(night, subject, error);
    Examination what = {night->store,     subject->baseline->series, night->branch,
                        night->key.watch, subject->nights,           movements};
    if (!movements || !detection_check_failures(
                          &what, subject->breakage.place ? &subject->breakage : NULL, error)) {
        return false;
    }
    if (subject->tonight->status != STATUS_OK) {
        return true;
    }
    EACH (Movement, movement, movements) {
        const RegressionKind kind = movement->regression.kind;
        if ((kind == KIND_MACHINE || (kind == KIND_SLOWER && !movement->baseline)) &&
            movement->standing != MOVEMENT_FIXED &&
            !follow_level(night, subject, movement, error)) {
            return false;
        }
    }
    while (what.history.count > 0 && what.history.points->result < subject->baseline->since) {
        what.history.points++;
        what.history.count--;
        what.history.is_whole = true;
    }
    return !subject->is_undecided || detection_check_levels(&what, error);
}
