#include "analysis/changes.h"

#include "analysis/allocate.h"
#include "analysis/statistics.h"
#include "analysis/steps.h"

#include <math.h>
#include <string.h>

#define CERTAIN_CHANCE 1e-7

/* The logarithms of the usable values, and where each came from. */
typedef struct {
    double *points;
    size_t *indexes;
    size_t count;
} Series;

static bool is_usable(double value)
{
    return value > 0 && isfinite(value);
}

static Series series_new(const double *values, size_t count)
{
    Series series = {allocate_array(count, sizeof(double)), allocate_array(count, sizeof(size_t)),
                     0};
    for (size_t i = 0; i < count; i++) {
        if (is_usable(values[i])) {
            series.points[series.count] = log(values[i]);
            series.indexes[series.count++] = i;
        }
    }
    return series;
}

static void series_free(Series series)
{
    free(series.points);
    free(series.indexes);
}

static Change describe(size_t index, Shift shift)
{
    return (Change){
        .index = index,
        .before = exp(shift.before),
        .after = exp(shift.after),
        .ratio = exp(shift.after - shift.before),
        .noise = shift.noise,
        .strength = shift.strength,
    };
}

Change *changes_find(const double *values, size_t count, size_t *change_count)
{
    const Series series = series_new(values, count);
    size_t stretch_count = 0;
    Stretch *stretches =
        series.count ? steps_find(series.points, series.count, &stretch_count) : NULL;
    Change *changes = allocate_array(stretch_count, sizeof *changes);
    *change_count = 0;
    for (size_t i = 1; i < stretch_count; i++) {
        const Stretch before = stretches[i - 1];
        const Stretch after = stretches[i];
        const Shift shift = shift_measure(series.points, before, after);
        const double divide = (shift.before + shift.after) / 2;
        Change change = describe(series.indexes[after.start], shift);
        change.is_certain = shift_chance(series.points, before, after, divide) < CERTAIN_CHANCE;
        changes[(*change_count)++] = change;
    }
    free(stretches);
    series_free(series);
    return changes;
}

bool changes_last_is_suspect(const double *values, size_t count, Change *change)
{
    const Series series = series_new(values, count);
    bool is_suspect = false;
    if (series.count > SHIFT_SHORTEST_LEVEL && is_usable(values[count - 1])) {
        const Stretch last = {series.count - 1, series.count};
        size_t stretch_count = 0;
        Stretch *stretches = steps_find(series.points, last.start, &stretch_count);
        const Shift shift = shift_measure(series.points, stretches[stretch_count - 1], last);
        free(stretches);
        is_suspect = shift.strength >= 1;
        if (is_suspect && change) {
            *change = describe(count - 1, shift);
        }
    }
    series_free(series);
    return is_suspect;
}

static bool is_same_commit(const char *one, const char *other)
{
    return one && other && *one && strcmp(one, other) == 0;
}

size_t changes_merge_repeats(double *values, const char *const *commits, size_t count,
                             size_t *firsts)
{
    size_t merged = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t usable = 0;
        do {
            if (is_usable(values[end])) {
                values[first + usable++] = values[end];
            }
            end++;
        } while (end < count && is_same_commit(commits[first], commits[end]));
        if (firsts) {
            firsts[merged] = first;
        }
        values[merged++] = statistics_median(values + first, usable);
    }
    return merged;
}
