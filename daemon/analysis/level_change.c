#include "analysis/level_change.h"

#include "analysis/shift.h"
#include "base/statistics.h"

#include <math.h>
#include <string.h>

enum { FEWEST_FOR_NOISE = 6 };

/* In standard errors. A page weighs thousands of series at once, and none should show by luck. */
static const double plain_distance = 5.5;
static const double step_distance = 3;

static const double assumed_noise = 0.01;
static const double least_noise = 0.001;
static const double smallest_plain = 0.02;
static const double smallest_plain_without_noise = 0.1;

/* Of one value's logarithm, from the differences of neighbours. The largest eighth are left out,
 * since a step or a spike is among them; the factor makes up for that in normal noise. */
static double find_noise(const double *values, size_t count)
{
    static const double factor = 1.3;
    if (count < FEWEST_FOR_NOISE) {
        return NAN;
    }
    double squares[LEVEL_MOST_POINTS];
    const size_t differences = count - 1;
    for (size_t i = 0; i < differences; i++) {
        squares[i] = pow(log(values[i + 1] / values[i]), 2);
    }
    statistics_sort(squares, differences);
    const size_t kept = differences - (differences + 7) / 8;
    double sum = 0;
    for (size_t i = 0; i < kept; i++) {
        sum += squares[i];
    }
    return factor * sqrt(sum / (double)kept / 2);
}

/* Cuts the values into levels by least squares, where each further level must explain enough.
 * `starts[end]` is where the level that ends before `end` starts. A spike is a level of its own. */
static void find_levels(const double *values, size_t count, double noise, size_t *starts)
{
    double sums[LEVEL_MOST_POINTS + 1] = {0};
    double gains[LEVEL_MOST_POINTS + 1] = {0};
    for (size_t end = 1; end <= count; end++) {
        sums[end] = sums[end - 1] + log(values[end - 1] / values[0]) / noise;
        gains[end] = -INFINITY;
        for (size_t start = 0; start < end; start++) {
            const double sum = sums[end] - sums[start];
            const double gain =
                gains[start] + sum * sum / (double)(end - start) - step_distance * step_distance;
            if (gain > gains[end]) {
                gains[end] = gain;
                starts[end] = start;
            }
        }
    }
}

/* The level that held at the moment, as far as it lay before it; or the one before a spike. */
static Stretch find_old_level(const size_t *starts, size_t count, size_t earlier)
{
    size_t end = count;
    while (starts[end] >= earlier) {
        end = starts[end];
    }
    const Stretch at_moment = {starts[end], end == count ? earlier : end};
    while (end > 0 && end < count && end - starts[end] < SHIFT_SHORTEST_LEVEL) {
        end = starts[end];
    }
    return end == 0 || end == count ? at_moment : (Stretch){starts[end], end};
}

static double median_of(const double *values, Stretch stretch)
{
    double copy[LEVEL_MOST_POINTS];
    memcpy(copy, values + stretch.start, (stretch.end - stretch.start) * sizeof *copy);
    return statistics_median(copy, stretch.end - stretch.start);
}

LevelChange level_change_measure(const double *values, size_t count, size_t earlier,
                                 bool is_higher_better)
{
    LevelChange change = {.before = NAN, .after = NAN, .ratio = NAN};
    if (earlier == 0 || earlier >= count || count > LEVEL_MOST_POINTS) {
        return change;
    }
    const double noise = find_noise(values, count);
    size_t starts[LEVEL_MOST_POINTS + 1] = {0};
    find_levels(values, count, isnan(noise) ? assumed_noise : fmax(noise, least_noise), starts);
    const Stretch old = find_old_level(starts, count, earlier);
    const Stretch new = {starts[count] > earlier ? starts[count] : earlier, count};
    change.support = new.end - new.start;
    change.before = median_of(values, old);
    change.after = median_of(values, new);
    change.ratio = is_higher_better ? change.before / change.after : change.after / change.before;

    const double error =
        noise * sqrt(1 / (double)(old.end - old.start) + 1 / (double)change.support);
    const double least = isnan(noise) ? log1p(smallest_plain_without_noise)
                                      : fmax(plain_distance * error, log1p(smallest_plain));
    change.is_plain = fabs(log(change.ratio)) >= least;
    return change;
}
