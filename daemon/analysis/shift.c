#include "analysis/shift.h"

#include <math.h>

enum { REACH = 64, LAGS = 3 };

/* A change that has had time to prove itself must explain more than a fresh one. */
#define SETTLED_GAIN 19

/* The share of a series' noise that lasts for many points, and so does not average out. */
#define LASTING_NOISE 0.03

typedef struct {
    double points[2 * REACH]; /* sorted */
    size_t count;
} Sample;

/* From the differences between near points, which a step hardly inflates. Unlike their median,
 * their mean sees a second level that comes and goes; clipping it again and again takes out the
 * spikes. */
double shift_noise(const double *points, size_t count, size_t at)
{
    const double clip = 2.5;
    const size_t span = count < 2 * (size_t)REACH ? count : 2 * (size_t)REACH;
    const size_t centred = at > REACH ? at - REACH : 0;
    const double *near = points + (centred + span > count ? count - span : centred);
    double spread = INFINITY;
    for (int round = 0; round < 8; round++) {
        const double limit = clip * spread;
        double sum = 0;
        size_t pairs = 0;
        for (size_t lag = 1; lag <= LAGS; lag++) {
            for (size_t i = lag; i < span; i++, pairs++) {
                const double difference = fabs(near[i] - near[i - lag]);
                sum += difference < limit ? difference : limit;
            }
        }
        spread = pairs ? sqrt(M_PI / 2) * sum / (double)pairs : 0;
    }
    return hypot(spread / M_SQRT2, SHIFT_WANDER);
}

static Stretch end_of(Stretch stretch)
{
    return (Stretch){stretch.end - stretch.start > REACH ? stretch.end - REACH : stretch.start,
                     stretch.end};
}

static Stretch start_of(Stretch stretch)
{
    return (Stretch){stretch.start,
                     stretch.end - stretch.start > REACH ? stretch.start + REACH : stretch.end};
}

static Sample take_sample(const double *points, Stretch stretch)
{
    Sample sample = {.count = 0};
    for (size_t i = stretch.start; i < stretch.end; i++) {
        size_t place = sample.count++;
        for (; place > 0 && sample.points[place - 1] > points[i]; place--) {
            sample.points[place] = sample.points[place - 1];
        }
        sample.points[place] = points[i];
    }
    return sample;
}

static double median_of(const Sample *sample)
{
    return (sample->points[(sample->count - 1) / 2] + sample->points[sample->count / 2]) / 2;
}

/* In variances: the clipped squares of the distances from the mean of the points near the median.
 */
static double loss_of(const Sample *sample, double noise)
{
    double level = median_of(sample);
    for (int round = 0; round < 2; round++) {
        double sum = 0;
        size_t near = 0;
        for (size_t i = 0; i < sample->count; i++) {
            const bool is_near = fabs(sample->points[i] - level) < SHIFT_CLIP * noise;
            sum += is_near ? sample->points[i] : 0;
            near += is_near;
        }
        level = near ? sum / (double)near : level;
    }
    double loss = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const double distance = fmin(fabs(sample->points[i] - level) / noise, SHIFT_CLIP);
        loss += distance * distance;
    }
    return loss;
}

Shift shift_measure(const double *points, Stretch before, Stretch after, double noise)
{
    const Sample old = take_sample(points, end_of(before));
    const Sample new = take_sample(points, start_of(after));
    const Sample both = take_sample(points, (Stretch){end_of(before).start, start_of(after).end});
    const double gain = loss_of(&both, noise) - loss_of(&old, noise) - loss_of(&new, noise);
    const double weight = (double)(old.count * new.count) / (double)both.count;
    const double needed = (new.count > SHIFT_SHORTEST_LEVEL ? SETTLED_GAIN : SHIFT_FRESH_GAIN) *
                          (1 + LASTING_NOISE * fmax(weight - SHIFT_SHORTEST_LEVEL, 0));
    Shift shift = {median_of(&old), median_of(&new), noise, gain / needed};
    const double size = fabs(shift.after - shift.before) / SHIFT_SMALLEST;
    shift.strength = size < 1 ? fmin(size, shift.strength) : shift.strength;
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
    const Sample old = take_sample(points, end_of(before));
    const Sample new = take_sample(points, start_of(after));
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
