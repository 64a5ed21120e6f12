#include "analysis/level_change.h"

#include "base/statistics.h"

#include <math.h>
#include <string.h>

enum { LEVEL_LENGTH = 5, FEWEST_FOR_NOISE = 6 };

/* In standard errors. A page weighs thousands of series at once, and none should show by luck. */
static const double plain_distance = 5;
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

static double median_of(const double *values, size_t count)
{
    double copy[LEVEL_LENGTH];
    memcpy(copy, values, count * sizeof *copy);
    return statistics_median(copy, count);
}

static size_t count_like_last(const double *values, size_t count, double noise)
{
    const double reach = fmax(4 * noise, smallest_plain / 2);
    size_t like = 1;
    while (like < count && fabs(log(values[count - 1 - like] / values[count - 1])) <= reach) {
        like++;
    }
    return like;
}

static size_t level_length(size_t available)
{
    return available < LEVEL_LENGTH ? available : LEVEL_LENGTH;
}

/* The level may have stepped just before the moment. One value apart may be that or a spike, and
 * is taken for whichever makes the change smaller. */
static size_t count_old_level(const double *values, size_t count, double noise, double after)
{
    const size_t like = count_like_last(values, count, noise);
    if (like > 1) {
        return level_length(like);
    }
    const size_t usual = level_length(count);
    const double median = median_of(values + count - usual, usual);
    return fabs(log(after / values[count - 1])) < fabs(log(after / median)) ? 1 : usual;
}

LevelChange level_change_measure(const double *values, size_t count, size_t earlier,
                                 bool is_higher_better)
{
    LevelChange change = {.before = NAN, .after = NAN, .ratio = NAN};
    bool has_ratio = earlier > 0 && earlier < count && count <= LEVEL_MOST_POINTS;
    for (size_t i = 0; i < count; i++) {
        has_ratio &= values[i] > 0;
    }
    if (!has_ratio) {
        return change;
    }
    const double noise = find_noise(values, count);
    change.support = count_like_last(values + earlier, count - earlier, noise);
    const size_t new = level_length(change.support);
    change.after = median_of(values + count - new, new);
    const size_t old = count_old_level(values, earlier, noise, change.after);
    change.before = median_of(values + earlier - old, old);
    change.ratio = is_higher_better ? change.before / change.after : change.after / change.before;

    const double error = noise * sqrt(1 / (double)old + 1 / (double)new);
    const double least =
        isnan(noise) ? smallest_plain_without_noise : fmax(plain_distance * error, smallest_plain);
    change.is_plain = fabs(log(change.ratio)) >= log1p(least);
    return change;
}
