#include "watch/suspicion.h"

#include "model/regression.h"

enum {
    FEWEST_NIGHTS = 3, /* that say anything of the noise */
    SHORT_HISTORY = 8, /* below which the noise is too much of a guess to rule anything out */
    LASTING_NIGHTS = 7,
};
static const double smallest_leap = 1.05;

/* The size of a change, as a fraction. Between counts that have no ratio, any is large. */
static double distance(double from, double to)
{
    const double ratio = cost_ratio(from, to, false);
    if (isnan(ratio)) {
        return from == to ? 0 : INFINITY;
    }
    return fabs(log(ratio));
}

/* From the differences of neighbours, which neither a step nor an outlier moves much. */
static double estimate_noise(const double *values, size_t count)
{
    const double deviations_per_median_difference = 1.048;
    g_autofree double *differences = g_new(double, count);
    for (size_t i = 1; i < count; i++) {
        differences[i - 1] = distance(values[i - 1], values[i]);
    }
    return count < FEWEST_NIGHTS
               ? NAN
               : deviations_per_median_difference * statistics_median(differences, count - 1);
}

static bool may_hide_step(double moved, double noise, size_t readings)
{
    return readings < SHORT_HISTORY ? moved > 0 : moved + 4 * noise > log(SMALLEST_STEP);
}

static bool is_in_doubt(const Suspicion *suspicion, const HistoryPoint *previous,
                        const HistoryPoint *tonight)
{
    /* Against the night before too, since the machine may have left the level meanwhile. */
    const double moved =
        fmax(distance(suspicion->level, tonight->value), distance(previous->value, tonight->value));
    return g_strcmp0(previous->commit, tonight->commit) != 0 &&
           may_hide_step(moved, suspicion->noise, suspicion->nights);
}

/* `points` are the `count` nights before tonight. */
static Suspicion assess(const HistoryPoint *const *points, size_t count,
                        const HistoryPoint *tonight, double threshold)
{
    double values[SUSPICION_WINDOW];
    for (size_t i = 0; i < count; i++) {
        values[i] = points[i]->value;
    }
    const double noise = estimate_noise(values, count);
    Suspicion suspicion = {
        .level = statistics_median(values, count),
        .noise = noise,
        .nights = count,
        .first = tonight,
        .last_before = points[count - 1],
    };
    const double level = suspicion.level;
    const double moved = distance(level, tonight->value);
    const double clear = fmax(log1p(threshold), 3 * suspicion.noise);
    if (!(moved > clear)) {
        suspicion.cause =
            is_in_doubt(&suspicion, points[count - 1], tonight) ? CAUSE_DOUBT : CAUSE_NONE;
        return suspicion;
    }
    size_t first = count;
    while (first > 1 && distance(level, points[first - 1]->value) > clear &&
           (points[first - 1]->value > level) == (tonight->value > level)) {
        suspicion.first = points[--first];
    }
    suspicion.last_before = points[first - 1];
    suspicion.cause = CAUSE_MOVE;
    if (count + 1 - first >= LASTING_NIGHTS) {
        suspicion.cause = CAUSE_LASTING;
    } else if (moved >= log(smallest_leap) && moved >= 9 * suspicion.noise) {
        suspicion.cause = CAUSE_LEAP;
    }
    return suspicion;
}

Suspicion suspicion_assess(const History *nights, int64_t since, double threshold)
{
    const HistoryPoint *tonight = &nights->points[nights->count - 1];
    const HistoryPoint *points[SUSPICION_WINDOW];
    size_t count = 0;
    for (size_t i = nights->count - MIN(nights->count, SUSPICION_WINDOW); i + 1 < nights->count;
         i++) {
        const HistoryPoint *point = &nights->points[i];
        if (isfinite(point->value) && point->result >= since &&
            point->method_version == tonight->method_version) {
            points[count++] = point;
        }
    }
    if (count > 0) {
        return assess(points, count, tonight, threshold);
    }
    /* The first reading by a new method, or after a long failure, says nothing of the commits. */
    const Cause cause = tonight->result > since ? CAUSE_MOVE : CAUSE_NONE;
    return (Suspicion){cause, .level = NAN, .noise = NAN, .first = tonight};
}

void suspicion_weigh_gaps(const double *values, size_t count, double threshold, double *moves)
{
    const double noise = estimate_noise(values, count);
    for (size_t i = 0; i + 1 < count; i++) {
        const double moved = distance(values[i], values[i + 1]);
        moves[i] = moved > log1p(threshold) || may_hide_step(moved, noise, count) ? moved : NAN;
    }
}
