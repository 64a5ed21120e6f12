#include "analysis/changes.h"

#include "analysis/allocate.h"
#include "analysis/ramp.h"
#include "analysis/steps.h"
#include "base/statistics.h"

#include <math.h>
#include <string.h>

const Sensitivity changes_sensitivity = {.gain = 9, .young = 6, .doubt = 16, .wander = 0.003};

/* The finite values as points, and where each came from. A point is the logarithm of a value,
 * except between -knee and knee, where the scale is straight. */
typedef struct {
    LogSeries series;
    size_t *indexes;
    double knee;
} Scaled;

/* The smallest size if the values have one sign, and a middling one if they scatter around zero. */
static double find_knee(const double *values, size_t count)
{
    double smallest = INFINITY;
    double largest = 0;
    double positive = 0;
    double negative = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnormal(values[i])) {
            smallest = fmin(smallest, fabs(values[i]));
            largest = fmax(largest, fabs(values[i]));
            positive += values[i] > 0;
            negative += values[i] < 0;
        }
    }
    const double share = fmin(positive, negative) / (positive + negative);
    return largest > 0 ? pow(smallest, 1 - share) * pow(largest, share) : 1;
}

static Scaled scaled_new(const double *values, size_t count, Sensitivity sensitivity)
{
    LogSeries series = {allocate_array(count, sizeof(double)), 0, sensitivity};
    size_t *indexes = allocate_array(count, sizeof *indexes);
    const double knee = find_knee(values, count);
    for (size_t i = 0; i < count; i++) {
        const double size = fabs(values[i]) / knee;
        if (isfinite(size)) {
            series.points[series.count] = copysign(size < 1 ? size : 1 + log(size), values[i]);
            indexes[series.count++] = i;
        }
    }
    return (Scaled){series, indexes, knee};
}

static void scaled_free(Scaled scaled)
{
    free(scaled.series.points);
    free(scaled.indexes);
}

/* A count comes back whole, without the logarithm's rounding error. */
static double value_of(double point, double knee)
{
    const double value = knee * (fabs(point) < 1 ? point : copysign(exp(fabs(point) - 1), point));
    return fabs(round(value) / value - 1) < 1e-13 ? round(value) : value;
}

static Change describe(const Scaled *scaled, Shift shift)
{
    const double before = value_of(shift.before, scaled->knee);
    const double after = value_of(shift.after, scaled->knee);
    return (Change){
        .index = scaled->indexes[shift.old.end],
        .end = scaled->indexes[shift.new.start],
        .before = before,
        .after = after,
        .ratio = before > 0 && after > 0 ? after / before : NAN,
        .noise = shift.noise,
        .strength = shift.strength,
        .is_drift = shift.old.end < shift.new.start,
        .is_certain = shift.is_certain,
    };
}

Change *changes_find_with(const double *values, size_t count, Sensitivity sensitivity,
                          size_t *change_count)
{
    const Scaled scaled = scaled_new(values, count, sensitivity);
    Shift *shifts = steps_find(&scaled.series, change_count);
    *change_count = ramp_join(&scaled.series, shifts, *change_count);
    Change *changes = allocate_array(*change_count, sizeof *changes);
    for (size_t i = 0; i < *change_count; i++) {
        changes[i] = describe(&scaled, shifts[i]);
    }
    free(shifts);
    scaled_free(scaled);
    return changes;
}

Change *changes_find(const double *values, size_t count, size_t *change_count)
{
    return changes_find_with(values, count, changes_sensitivity, change_count);
}

bool changes_last_is_suspect(const double *values, size_t count, Change *change)
{
    const Scaled scaled = scaled_new(values, count, changes_sensitivity);
    bool is_suspect = false;
    if (scaled.series.count > SHIFT_SHORTEST_LEVEL && isfinite(values[count - 1])) {
        const size_t last = scaled.series.count - 1;
        size_t found = 0;
        Shift *steps =
            steps_find(&(LogSeries){scaled.series.points, last, changes_sensitivity}, &found);
        const Stretch level = {found ? steps[found - 1].new.start : 0, last};
        free(steps);
        Shift shift = shift_measure(&scaled.series, level, (Stretch){last, last + 1});
        shift.strength =
            fabs(shift.after - shift.before) / fmax(SHIFT_OUTLIER * shift.noise, SHIFT_SMALLEST);
        is_suspect = shift.strength >= 1;
        if (is_suspect && change) {
            *change = describe(&scaled, shift);
        }
    }
    scaled_free(scaled);
    return is_suspect;
}

static bool is_same_commit(Origin one, Origin other)
{
    return one.commit && other.commit && *one.commit && strcmp(one.commit, other.commit) == 0;
}

/* Nightly runs of an unchanged commit stay apart, so that a change of the machine shows. */
static bool is_repeat(Origin first, Origin other)
{
    const int64_t half_a_day = 12LL * 3600 * 1000000;
    return is_same_commit(first, other) && llabs(other.time - first.time) < half_a_day;
}

size_t changes_merge_repeats(double *values, const Origin *origins, size_t count, size_t *firsts)
{
    /* A column that always says "main" tells nothing apart. */
    const bool has_commits = count > 0 && !is_same_commit(origins[0], origins[count - 1]);
    size_t merged = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t usable = 0;
        do {
            if (isfinite(values[end])) {
                values[first + usable++] = values[end];
            }
            end++;
        } while (end < count && has_commits && is_repeat(origins[first], origins[end]));
        firsts[merged] = first;
        values[merged++] = statistics_median(values + first, usable);
    }
    return merged;
}
