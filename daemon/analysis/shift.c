#include "analysis/shift.h"

#include <math.h>

enum { SAMPLE_SIZE = 64 };

/* The share of a series' noise that lasts for many points, and so does not average out. */
#define LASTING_NOISE 0.02

/* Standard errors that must lie between the two levels' intervals. */
#define LEAST_GAP 2.5

typedef struct {
    double points[SAMPLE_SIZE]; /* sorted */
    size_t count;
} Sample;

static void insert(Sample *sample, double point)
{
    size_t place = sample->count++;
    for (; place > 0 && sample->points[place - 1] > point; place--) {
        sample->points[place] = sample->points[place - 1];
    }
    sample->points[place] = point;
}

/* A long stretch is thinned unevenly, so as not to fall in step with, say, alternating hosts. */
static Sample take_sample(const double *points, Stretch stretch)
{
    const size_t length = stretch.end - stretch.start;
    const size_t parts = length < SAMPLE_SIZE ? length : SAMPLE_SIZE;
    Sample sample = {.count = 0};
    for (size_t part = 0; part < parts; part++) {
        const size_t first = length * part / parts;
        const size_t width = length * (part + 1) / parts - first;
        const size_t scatter = (part * part * 2654435761U >> 16) % width;
        insert(&sample, points[stretch.start + first + scatter]);
    }
    return sample;
}

static double median_of(const Sample *sample)
{
    return (sample->points[(sample->count - 1) / 2] + sample->points[sample->count / 2]) / 2;
}

/* The sum of the distances from the median, each at most `limit`, or of their squares. */
static double sum_distances(const Sample *sample, double limit, bool squares)
{
    const double median = median_of(sample);
    double sum = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const double distance = fabs(sample->points[i] - median);
        const double clipped = distance < limit ? distance : limit;
        sum += squares ? clipped * clipped : clipped;
    }
    return sum;
}

/* Unlike the median distance, the mean one sees a second level that holds a minority of the points.
 * Clipping it again and again takes out the few that are only spikes. */
static double pooled_noise(const Sample *before, const Sample *after)
{
    const double freedom = fmax((double)(before->count + after->count) - 2, 1);
    double limit = INFINITY;
    for (int round = 0; round < 3; round++) {
        const double sum = sum_distances(before, limit, false) + sum_distances(after, limit, false);
        limit = SHIFT_CLIP * sqrt(M_PI / 2) * sum / freedom;
    }
    return sqrt((sum_distances(before, limit, true) + sum_distances(after, limit, true)) / freedom);
}

/* One end of the sign test's interval for the level. For a few points that is the furthest one, so
 * all of them must have moved. */
static double level_bound(const Sample *sample, bool is_upper)
{
    const double count = (double)sample->count;
    const size_t rank = (size_t)fmax((count - sqrt(count)) / 2, 0);
    return sample->points[is_upper ? sample->count - 1 - rank : rank];
}

Shift shift_measure(const double *points, Stretch before, Stretch after)
{
    const Sample old = take_sample(points, before);
    const Sample new = take_sample(points, after);
    Shift shift = {median_of(&old), median_of(&new), pooled_noise(&old, &new), 0};

    const Sample *lower = shift.after > shift.before ? &old : &new;
    const Sample *upper = shift.after > shift.before ? &new : &old;
    const double gap = level_bound(upper, false) - level_bound(lower, true);
    const double share = 1 / (double)old.count + 1 / (double)new.count + LASTING_NOISE;
    const double error = sqrt(shift.noise * shift.noise * share + SHIFT_WANDER * SHIFT_WANDER);
    shift.strength = gap / error / LEAST_GAP;
    return shift;
}

static size_t count_above(const Sample *sample, double divide)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        count += sample->points[i] > divide;
    }
    return count;
}

static double binomial(size_t count, size_t chosen)
{
    double ways = chosen <= count;
    for (size_t i = 0; i < chosen && i < count; i++) {
        ways *= (double)(count - i) / (double)(i + 1);
    }
    return ways;
}

double shift_chance(const double *points, Stretch before, Stretch after, double divide)
{
    const Sample old = take_sample(points, before);
    const Sample new = take_sample(points, after);
    const bool rises = median_of(&new) > median_of(&old);
    const Sample *lower = rises ? &old : &new;
    const Sample *upper = rises ? &new : &old;
    const size_t above = count_above(lower, divide) + count_above(upper, divide);
    double ways = 0;
    for (size_t own = count_above(upper, divide); own <= above && own <= upper->count; own++) {
        ways += binomial(upper->count, own) * binomial(lower->count, above - own);
    }
    return ways / binomial(old.count + new.count, above);
}
