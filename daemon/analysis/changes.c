#include "analysis/changes.h"

#include "analysis/allocate.h"
#include "analysis/ramp.h"
#include "analysis/statistics.h"
#include "analysis/steps.h"

#include <math.h>
#include <string.h>

/* The finite values, where each came from, and their points on the detector's scale. */
typedef struct {
    double *values;
    double *points;
    size_t *indexes;
    size_t count;
    double knee; /* the scale is straight from -knee to knee, and logarithmic beyond */
} Series;

/* Values of one sign all lie beyond the knee. Those that scatter around zero lie around it. */
static double find_knee(const double *values, size_t count)
{
    double *sizes = allocate_array(count, sizeof *sizes);
    size_t nonzero = 0;
    size_t negative = 0;
    for (size_t i = 0; i < count; i++) {
        sizes[nonzero] = fabs(values[i]);
        nonzero += values[i] != 0;
        negative += values[i] < 0;
    }
    statistics_sort(sizes, nonzero);
    const double knee = nonzero ? sizes[2 * negative < nonzero ? negative : nonzero - negative] : 1;
    free(sizes);
    return knee;
}

static double point_of(double value, double knee)
{
    return fabs(value) < knee ? value / knee : copysign(1 + log(fabs(value)) - log(knee), value);
}

static double value_of(double point, double knee)
{
    return fabs(point) < 1 ? point * knee : copysign(exp(fabs(point) - 1 + log(knee)), point);
}

static Series series_new(const double *values, size_t count)
{
    Series series = {
        .values = allocate_array(count, sizeof(double)),
        .points = allocate_array(count, sizeof(double)),
        .indexes = allocate_array(count, sizeof(size_t)),
    };
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            series.values[series.count] = values[i];
            series.indexes[series.count++] = i;
        }
    }
    series.knee = find_knee(series.values, series.count);
    for (size_t i = 0; i < series.count; i++) {
        series.points[i] = point_of(series.values[i], series.knee);
    }
    return series;
}

static void series_free(Series series)
{
    free(series.values);
    free(series.points);
    free(series.indexes);
}

/* A level that is one of the values comes back with no rounding error. */
static double level_of(const Series *series, double point)
{
    for (size_t i = 0; i < series->count; i++) {
        if (series->points[i] == point) {
            return series->values[i];
        }
    }
    return value_of(point, series->knee);
}

static Change describe(const Series *series, size_t at, Shift shift)
{
    const double before = level_of(series, shift.before);
    const double after = level_of(series, shift.after);
    return (Change){
        .index = series->indexes[at],
        .end = series->indexes[at],
        .before = before,
        .after = after,
        .ratio = before > 0 && after > 0 ? after / before : NAN,
        .noise = shift.noise,
        .strength = shift.strength,
    };
}

static bool is_constant(const Series *series, Stretch stretch)
{
    for (size_t i = stretch.start; i < stretch.end; i++) {
        if (series->points[i] != series->points[stretch.start]) {
            return false;
        }
    }
    return true;
}

static bool rises(const Change *change)
{
    return change->after > change->before;
}

/* By ranks, which hold for noise of any shape. A leap far beyond the noise needs less history. */
static bool is_certain(const Series *series, Stretch before, Stretch after, Shift shift)
{
    const double divide = (shift.before + shift.after) / 2;
    const bool is_leap =
        (is_constant(series, before) && is_constant(series, after)) ||
        (fabs(shift.after - shift.before) >= 10 * shift.noise && after.end - after.start >= 5);
    /* Levels further back count too, where they lie on the same side. */
    const double chance =
        fmin(shift_chance(series->points, before, after, divide),
             shift_chance(series->points, (Stretch){0, before.end}, after, divide));
    return shift.strength >= 2 && chance < (is_leap ? 1e-3 : 1e-7);
}

static Change describe_step(const Series *series, Stretch before, Stretch after)
{
    const double noise = shift_noise(series->points, series->count, after.start);
    const Shift shift = shift_measure(series->points, before, after, noise);
    Change change = describe(series, after.start, shift);
    change.is_certain = is_certain(series, before, after, shift);
    return change;
}

/* `steps` lead from each of the stretches to the next, all in one direction. */
static bool describe_drift(const Series *series, const Stretch *stretches, const Change *steps,
                           size_t step_count, Change *drift)
{
    Ramp ramp;
    if (!ramp_fit(series->points, stretches, step_count + 1, &ramp) ||
        (ramp.after > ramp.before) != rises(steps)) {
        return false;
    }
    const Change whole = describe_step(series, stretches[0], stretches[step_count]);
    const Shift shift = {ramp.before, ramp.after, ramp.noise, fmax(whole.strength, 1)};
    *drift = describe(series, ramp.slope.start + 1, shift);
    drift->end = series->indexes[ramp.slope.end];
    drift->is_drift = true;
    drift->is_certain = whole.is_certain;
    for (size_t i = 0; i < step_count; i++) {
        drift->is_certain |= steps[i].is_certain;
    }
    return true;
}

Change *changes_find(const double *values, size_t count, size_t *change_count)
{
    const Series series = series_new(values, count);
    size_t stretch_count = 0;
    Stretch *stretches =
        series.count ? steps_find(series.points, series.count, &stretch_count) : NULL;
    Change *changes = allocate_array(stretch_count, sizeof *changes);
    for (size_t i = 0; i + 1 < stretch_count; i++) {
        changes[i] = describe_step(&series, stretches[i], stretches[i + 1]);
    }
    *change_count = 0;
    for (size_t first = 0, end = 0; first + 1 < stretch_count; first = end) {
        while (end + 1 < stretch_count && rises(&changes[end]) == rises(&changes[first])) {
            end++;
        }
        Change drift;
        if (describe_drift(&series, stretches + first, changes + first, end - first, &drift)) {
            changes[(*change_count)++] = drift;
        } else {
            memmove(changes + *change_count, changes + first, (end - first) * sizeof *changes);
            *change_count += end - first;
        }
    }
    free(stretches);
    series_free(series);
    return changes;
}

bool changes_last_is_suspect(const double *values, size_t count, Change *change)
{
    const Series series = series_new(values, count);
    bool is_suspect = false;
    if (series.count > SHIFT_SHORTEST_LEVEL && isfinite(values[count - 1])) {
        const Stretch last = {series.count - 1, series.count};
        size_t stretch_count = 0;
        Stretch *stretches = steps_find(series.points, last.start, &stretch_count);
        const double noise = shift_noise(series.points, last.start, last.start);
        Shift shift = shift_measure(series.points, stretches[stretch_count - 1], last, noise);
        free(stretches);
        shift.strength =
            fabs(shift.after - shift.before) / fmax(SHIFT_CLIP * noise, SHIFT_SMALLEST);
        is_suspect = shift.strength >= 1;
        if (is_suspect && change) {
            *change = describe(&series, last.start, shift);
        }
    }
    series_free(series);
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
