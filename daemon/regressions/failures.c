/* A series that was ok and is not. One that flaps stays one regression. */
#include "regressions/detection.h"

#include "regressions/lifecycle.h"
#include "store/runs.h"

static bool is_ok(const History *history, size_t index)
{
    return history->points[index].status == STATUS_OK;
}

/* Where the run of points begins that are all ok, or all not, and that ends before `end`. */
static size_t start_of_run(const History *history, size_t end)
{
    size_t start = end - 1;
    while (start > 0 && is_ok(history, start - 1) == is_ok(history, end - 1)) {
        start--;
    }
    return start;
}

/* A series that has relapsed before must stay ok for twice as long as it did then. */
static bool has_recovered(const History *history)
{
    enum { LONGEST_SPELL = 15 }; /* points; a failure after more is no relapse */
    const size_t start = start_of_run(history, history->count);
    size_t needed = RECOVERY_RUNS;
    const size_t failed = start > 0 ? start_of_run(history, start) : 0;
    const size_t spell = failed > 0 ? start_of_run(history, failed) : 0;
    if (spell > 0 && failed - spell <= LONGEST_SPELL) {
        needed = MAX(needed, 2 * (failed - spell));
    }
    return history->count - start >= needed;
}

bool detection_fails_alike(Status a, Status b)
{
    return (a == STATUS_TIMEOUT ? STATUS_CRASHED : a) == (b == STATUS_TIMEOUT ? STATUS_CRASHED : b);
}

/* Whether the movement is about the failures from `first` on. Triage covers only what it saw. */
static bool covers(const Movement *movement, const History *history, size_t first)
{
    const bool is_alike =
        detection_fails_alike(movement->status, history->points[history->count - 1].status);
    if (state_rules[movement->regression.state].is_followed) {
        return movement->standing == MOVEMENT_STANDS || is_alike;
    }
    bool is_in_run = first == 0;
    for (size_t i = first; i < history->count; i++) {
        is_in_run |= history->points[i].result == movement->result;
    }
    return is_in_run && is_alike;
}

/* `known` is the movement that these failures have already, or NULL. */
static bool record(const Examination *what, size_t first, const Regression *cause,
                   const Movement *known, GError **error)
{
    const HistoryPoint *point = &what->history.points[first];
    g_autoptr(Json) result = store_get_result(what->store, point->result, error);
    Movement movement = {
        .regression.kind = KIND_FAILURE,
        .ratio = {NAN, NAN, NAN},
        .is_confirmed = true,
        .is_certain = true,
        .status = point->status,
        .reason = json_text(result, "reason"),
    };
    g_autofree char *place = detection_locate(what, first, first, &movement);
    g_autofree char *unproven = g_strconcat("by ", place, NULL);
    if (cause) {
        movement.regression = *cause;
        movement.regression.kind = KIND_FAILURE;
        movement.regression.branch = what->branch;
        movement.regression.watch = what->watch;
    } else if (what->watch) {
        movement.regression.place = unproven;
    }
    return result && (known ? detection_correct(what, known, &movement, error)
                            : regression_add(what->store, &movement, error));
}

static bool check_failing(const Examination *what, const Regression *cause, GError **error)
{
    const History *history = &what->history;
    const HistoryPoint *last = &history->points[history->count - 1];
    size_t first = start_of_run(history, history->count);
    bool has_changed = false;
    EACH (Movement, movement, what->movements) {
        if (movement->regression.kind != KIND_FAILURE || movement->standing == MOVEMENT_FIXED) {
            continue;
        }
        /* A relapse that a commit is shown to cause is that commit's failure, and no flapping. */
        const bool is_another = cause && cause->commit && movement->standing == MOVEMENT_RECOVERS;
        if (is_another || !covers(movement, history, first)) {
            has_changed = true;
            if (!regression_set_standing(what->store, movement, MOVEMENT_FIXED, NULL, error)) {
                return false;
            }
            continue;
        }
        bool may_be_backfilled = false;
        for (size_t i = first; first > 0 && !what->watch && i < history->count; i++) {
            may_be_backfilled |= history->points[i].result == movement->result;
        }
        return regression_set_standing(what->store, movement, MOVEMENT_STANDS, last->commit,
                                       error) &&
               (!may_be_backfilled || !state_rules[movement->regression.state].is_open ||
                record(what, first, NULL, movement, error));
    }
    if (first == 0 && !has_changed) {
        return true;
    }
    while (has_changed && !detection_fails_alike(history->points[first].status, last->status)) {
        first++;
    }
    return record(what, first, cause, NULL, error);
}

bool detection_check_failures(const Examination *what, const Regression *cause, GError **error)
{
    const History *history = &what->history;
    if (history->count == 0) {
        return true;
    }
    if (!is_ok(history, history->count - 1)) {
        return check_failing(what, cause, error);
    }
    const char *commit = history->points[start_of_run(history, history->count)].commit;
    const Standing standing = has_recovered(history) ? MOVEMENT_FIXED : MOVEMENT_RECOVERS;
    EACH (Movement, movement, what->movements) {
        if (movement->regression.kind == KIND_FAILURE && movement->standing != MOVEMENT_FIXED &&
            !regression_set_standing(what->store, movement, standing, commit, error)) {
            return false;
        }
    }
    return true;
}
