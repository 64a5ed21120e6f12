#include "watch/decisions.h"

#include "model/regression.h"

bool is_within(Estimate ratio, double margin)
{
    return ratio.high < margin && ratio.low > 1 / margin;
}

Conclusion conclude(const Outcome *outcome)
{
    /* Well short of a step, so that an interval that misses by a little hides none. */
    const bool is_narrow = is_within(outcome->ratio, 1.02);
    switch (outcome->verdict) {
    case VERDICT_SLOWER:
    case VERDICT_FASTER:
        return CONCLUSION_MOVED;
    case VERDICT_SAME:
        return CONCLUSION_UNCHANGED;
    case VERDICT_INCONCLUSIVE:
        return is_narrow ? CONCLUSION_UNCHANGED : CONCLUSION_UNDECIDED;
    case VERDICT_FAILED:
        break;
    }
    return CONCLUSION_UNDECIDED;
}

bool points_to_machine(const Suspicion *suspicion, double value, bool higher_is_better,
                       const Outcome *outcome)
{
    const double moved = cost_ratio(suspicion->level, value, higher_is_better);
    return suspicion->cause >= CAUSE_LEAP && moved >= SMALLEST_STEP &&
           conclude(outcome) != CONCLUSION_MOVED && outcome->ratio.high < sqrt(moved);
}

bool is_negligible_beside(const Outcome *rest, const Outcome *step)
{
    const double half = exp(fabs(log(step->ratio.median)) / 2);
    return conclude(rest) == CONCLUSION_UNCHANGED ||
           (rest->verdict == VERDICT_INCONCLUSIVE &&
            is_within(rest->ratio, fmax(half, SMALLEST_STEP)));
}

bool explains_all(const Outcome *step, const Outcome *whole, double threshold)
{
    if (isnan(whole->ratio.median) || isnan(step->ratio.median)) {
        return step->before == whole->before && step->after == whole->after;
    }
    return whole->ratio.high / step->ratio.low <= 1 + threshold &&
           whole->ratio.low / step->ratio.high >= 1 - threshold;
}

bool shows_fix(const Outcome *outcome, double ratio)
{
    return outcome->verdict == VERDICT_SAME || outcome->verdict == VERDICT_FASTER ||
           (outcome->verdict == VERDICT_INCONCLUSIVE &&
            outcome->ratio.high < fmin(sqrt(ratio), SMALLEST_STEP));
}

bool needs_other_build(const Outcome *outcome)
{
    if (outcome->verdict == VERDICT_FAILED) {
        return outcome->has_old_failed;
    }
    /* Something has changed. A gain that stays unproven makes the next slowdown look small. */
    return conclude(outcome) == CONCLUSION_UNDECIDED &&
           (outcome->ratio.low > 1 || outcome->ratio.high < 1);
}

Build choose_old_build(OldBuild choice, Build kept, const Suspicion *suspicion, const char *tip)
{
    if (choice == OLD_KEPT) {
        return kept;
    }
    if (choice == OLD_REBUILT) {
        return (Build){kept.checkpoint ? kept.commit : NULL, 0};
    }
    const char *commit = suspicion->last_before ? suspicion->last_before->commit : NULL;
    const bool is_new = g_strcmp0(commit, kept.commit) != 0 && g_strcmp0(commit, tip) != 0;
    return (Build){is_new ? commit : NULL, 0};
}

/* A ratio as if the whole change were a slowdown. */
static Estimate along(const Outcome *whole, Estimate ratio)
{
    return whole->verdict == VERDICT_FASTER
               ? (Estimate){1 / ratio.median, 1 / ratio.high, 1 / ratio.low}
               : ratio;
}

static double halfway(const Outcome *whole)
{
    return sqrt(along(whole, whole->ratio).median);
}

double probe_threshold(const Outcome *whole)
{
    const double half = sqrt(whole->ratio.median);
    return isnan(half) ? SMALLEST_STEP - 1 : fmin(fabs(half - 1), 0.9);
}

Probe judge_probe(const Outcome *probe, const Outcome *whole, double threshold)
{
    if (probe->verdict == VERDICT_FAILED) {
        return PROBE_FAILED;
    }
    const Estimate ratio = along(whole, probe->ratio);
    if (isnan(ratio.median) || isnan(halfway(whole))) {
        if (probe->verdict == VERDICT_INCONCLUSIVE) {
            return PROBE_UNDECIDED;
        }
        return probe->verdict == whole->verdict ? PROBE_BAD : PROBE_GOOD;
    }
    if (ratio.high < halfway(whole)) {
        return PROBE_GOOD;
    }
    /* Between two equal steps it is neither side of halfway, but has surely moved. */
    return ratio.low > fmin(halfway(whole), 1 + threshold) ? PROBE_BAD : PROBE_UNDECIDED;
}

Bisection bisect(const Probe *probes, size_t count, Hints hints)
{
    enum { FEW = 6 };
    Bisection found = {0, count - 1, 0};
    for (size_t i = 1; i < found.bad; i++) {
        if (probes[i] == PROBE_GOOD) {
            found.good = i;
        } else if (probes[i] == PROBE_BAD) {
            found.bad = i;
        }
    }
    /* A few are tried newest first, which passes over a slowdown that was reverted at once. */
    size_t wanted = found.bad - found.good <= FEW ? found.bad - 1 : (found.good + found.bad) / 2;
    if (hints.bad > found.good && hints.bad <= found.bad) {
        wanted = MIN(hints.bad, found.bad - 1);
    }
    if (hints.good < found.bad && probes[hints.good] == PROBE_UNTRIED) {
        wanted = MAX(wanted, hints.good);
    }
    size_t nearest = SIZE_MAX;
    for (size_t i = found.good + 1; i < found.bad; i++) {
        const size_t distance = MAX(i, wanted) - MIN(i, wanted);
        if (probes[i] == PROBE_UNTRIED && distance <= nearest) {
            found.next = i;
            nearest = distance;
        }
    }
    return found;
}
