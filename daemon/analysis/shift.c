#include "analysis/shift.h"

#include <math.h>
#include <sys/param.h>

/* The standard deviation of the differences up to `lags` apart, from their mean size. Unlike their
 * median, that sees a second level that comes and goes. Pairs on two sides of `at` are left out. */
static double spread_of(const double *points, Stretch span, size_t at, size_t lags, double limit)
{
    double sum = 0;
    size_t pairs = 0;
    for (size_t lag = 1; lag <= lags; lag++) {
        for (size_t i = span.start + lag; i < span.end; i++) {
            if (i < at || i - lag >= at) {
                const double difference = fabs(points[i] - points[i - lag]);
                sum += difference < limit ? difference : limit;
                pairs++;
            }
        }
    }
    return pairs ? sqrt(M_PI / 2) * sum / (double)pairs : 0;
}

/* Next neighbours, which other steps hardly part, say what an outlier is. Clipping their
 * differences again and again takes out the spikes. Points further apart then add slow noise. */
double shift_noise(const double *points, size_t count, size_t at)
{
    const size_t end = MIN(at - MIN(at, SHIFT_REACH / 2) + SHIFT_REACH, count);
    const Stretch span = {end - MIN(end, SHIFT_REACH), end};
    double limit = INFINITY;
    for (int round = 0; round < 6; round++) {
        limit = SHIFT_OUTLIER * spread_of(points, span, at, 1, limit);
    }
    return spread_of(points, span, at, SHIFT_REACH / 4, limit) / M_SQRT2;
}

typedef struct {
    double points[2 * SHIFT_REACH]; /* sorted */
    size_t count;
    double median;
} Sample;

static Sample with_points(Sample sample, const double *points, Stretch stretch)
{
    for (size_t i = stretch.start; i < stretch.end; i++) {
        size_t place = sample.count++;
        for (; place > 0 && sample.points[place - 1] > points[i]; place--) {
            sample.points[place] = sample.points[place - 1];
        }
        sample.points[place] = points[i];
    }
    sample.median = (sample.points[(sample.count - 1) / 2] + sample.points[sample.count / 2]) / 2;
    return sample;
}

/* At the level that fits best, which reweighting finds from the median. */
static double loss_of(const Sample *sample, double scale)
{
    double level = sample->median;
    double total = 0;
    for (int round = 0; round < 2; round++) {
        double sum = 0;
        double weights = 0;
        total = 0;
        for (size_t i = 0; i < sample->count; i++) {
            const double loss = shift_loss((sample->points[i] - level) / scale);
            const double weight = pow(SHIFT_OUTLIER * SHIFT_OUTLIER - loss, 2);
            total += loss;
            sum += weight * sample->points[i];
            weights += weight;
        }
        level = sum / weights;
    }
    return total;
}

static size_t count_nearer_after(const LogSeries *series, Stretch stretch, Shift shift)
{
    size_t count = 0;
    for (size_t i = stretch.start; i < stretch.end; i++) {
        count += fabs(series->points[i] - shift.after) < fabs(series->points[i] - shift.before);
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

/* How often points in a random order would part as neatly as those from `start` on do (Fisher's
 * exact test). This holds for noise of any shape. */
static double chance_of(const LogSeries *series, Shift shift, size_t start)
{
    const size_t old = shift.old.end - start;
    const size_t new = shift.new.end - shift.new.start;
    const size_t moved = count_nearer_after(series, shift.new, shift);
    const size_t all = moved + count_nearer_after(series, (Stretch){start, shift.old.end}, shift);
    double ways = 0;
    for (size_t own = moved; own <= MIN(all, new); own++) {
        ways += binomial(new, own) * binomial(old, all - own);
    }
    return ways / binomial(old + new, all);
}

/* A leap far beyond the noise needs less history, and so do values with no noise at all. */
static bool is_certain(const LogSeries *series, Shift shift, bool is_exact)
{
    const bool is_leap = fabs(shift.after - shift.before) >= 10 * shift.noise &&
                         shift.new.end - shift.new.start >= 5;
    const double most = is_exact || is_leap ? 1e-3 : 1e-7;
    /* Levels further back count too, where they lie on the same side. */
    const size_t furthest = shift.old.end - MIN(shift.old.end, SHIFT_REACH);
    return shift.strength >= (is_exact ? 1 : 3) &&
           (chance_of(series, shift, shift.old.start) < most ||
            chance_of(series, shift, furthest) < most);
}

Shift shift_measure(const LogSeries *series, Stretch old, Stretch new)
{
    old.start = old.end - MIN(old.end - old.start, SHIFT_REACH);
    new.end = MIN(new.end, new.start + SHIFT_REACH);
    const Sample before = with_points((Sample){0}, series->points, old);
    const Sample after = with_points((Sample){0}, series->points, new);
    const Sample both = with_points(before, series->points, new);
    const Sensitivity sensitivity = series->sensitivity;
    const double noise = shift_noise(series->points, series->count, new.start);
    const double size = fabs(after.median - before.median);
    const double doubt = sqrt(1 + sensitivity.doubt / (double)before.count);
    /* Scatter that is small beside the shift is no reason to doubt it, however quiet the past. */
    const double scale = fmax(hypot(noise, sensitivity.wander) * doubt, size / 4);
    const double gain = loss_of(&both, scale) - loss_of(&before, scale) - loss_of(&after, scale);
    Shift shift = {old, new, before.median, after.median, noise, gain / sensitivity.gain, false};
    const double share = (double)after.count / sensitivity.young;
    if (new.end == series->count && share < fmin(shift.strength, 1)) {
        shift.strength /= share;
    }
    shift.strength =
        size < SHIFT_SMALLEST ? fmin(size / SHIFT_SMALLEST, shift.strength) : shift.strength;
    if (MIN(before.count, count_nearer_after(series, new, shift)) < SHIFT_SHORTEST_LEVEL) {
        /* Below zero, but in order: of the two shifts around a spike, the weaker must go first. */
        shift.strength = -1 / (1 + fmax(shift.strength, 0));
    }
    const bool is_exact = before.points[0] == before.points[before.count - 1] &&
                          after.points[0] == after.points[after.count - 1];
    shift.is_certain = is_certain(series, shift, is_exact);
    return shift;
}
