#include "analysis/ramp.h"

#include "analysis/allocate.h"

#include <math.h>
#include <string.h>

/* In variances. A ramp must fit clearly better than one step, and not much worse than two. */
enum { STEP_PRICE = 35, RAMP_PRICE = 60 };
enum { SHORTEST_SLOPE = 8 };

/* Level until `slope.start`, straight from there to `slope.end`, and level again. */
typedef struct {
    Stretch slope;
    double before;
    double after;
    double loss;
} Ramp;

/* Least squares on x, which is 0 up to the slope's start and 1 from its end. */
static Ramp fit(const double *points, size_t count, Stretch slope)
{
    double sum_x = 0;
    double sum_y = 0;
    double sum_xx = 0;
    double sum_xy = 0;
    double sum_yy = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t climbed = i < slope.start ? 0 : (i < slope.end ? i : slope.end) - slope.start;
        const double x = (double)climbed / (double)(slope.end - slope.start);
        sum_x += x;
        sum_y += points[i];
        sum_xx += x * x;
        sum_xy += x * points[i];
        sum_yy += points[i] * points[i];
    }
    const double covariance = sum_xy - sum_x * sum_y / (double)count;
    const double rise = covariance / (sum_xx - sum_x * sum_x / (double)count);
    const double before = (sum_y - rise * sum_x) / (double)count;
    return (Ramp){slope, before, before + rise, sum_yy - before * sum_y - rise * sum_xy};
}

/* Moves the slope's two ends, by ever smaller strides, for as long as that fits better. */
static Ramp search(const double *points, size_t count)
{
    Ramp best = fit(points, count, (Stretch){0, count - 1});
    for (size_t stride = count / 2; stride > 0;) {
        const Stretch old = best.slope;
        const Stretch moves[] = {{old.start - stride, old.end},
                                 {old.start + stride, old.end},
                                 {old.start, old.end - stride},
                                 {old.start, old.end + stride}};
        for (const Stretch *move = moves; move < moves + 4; move++) {
            if (move->start < move->end && move->end < count) {
                const Ramp ramp = fit(points, count, *move);
                best = ramp.loss < best.loss ? ramp : best;
            }
        }
        stride /= best.slope.start == old.start && best.slope.end == old.end ? 2 : 1;
    }
    return best;
}

static bool rises(const Shift *shift)
{
    return shift->after > shift->before;
}

static bool find_drift(const LogSeries *series, const Shift *steps, size_t count, Shift *drift)
{
    const Shift *last = &steps[count - 1];
    const size_t start = steps->old.start;
    const size_t length = last->new.end - start;
    const double limit = SHIFT_OUTLIER * hypot(steps[count / 2].noise, series->sensitivity.wander);
    double *clipped = allocate_array(length, sizeof *clipped);
    double steps_loss = 0;
    for (size_t i = 0, step = 0; i < length; i++) {
        step += step < count && start + i == steps[step].new.start;
        const double level = step < count ? steps[step].before : last->after;
        clipped[i] = fmax(level - limit, fmin(series->points[start + i], level + limit));
        steps_loss += pow(clipped[i] - level, 2);
    }
    const Ramp ramp = search(clipped, length);
    free(clipped);

    const double variance = steps_loss / (double)length + pow(series->sensitivity.wander, 2);
    if ((ramp.loss - steps_loss) / variance + RAMP_PRICE >= STEP_PRICE * (double)count ||
        ramp.slope.end - ramp.slope.start < SHORTEST_SLOPE) {
        return false;
    }
    *drift = shift_measure(series, steps->old, last->new);
    drift->old.end = start + ramp.slope.start + 1;
    drift->new.start = start + ramp.slope.end;
    drift->before = ramp.before;
    drift->after = ramp.after;
    for (const Shift *step = steps; step <= last; step++) {
        drift->strength = fmax(drift->strength, step->strength);
        drift->is_certain |= step->is_certain;
    }
    return rises(drift) == rises(steps);
}

/* A run that is no drift may hold one on either side of its largest step. `splits` bounds the cost.
 */
static size_t join_run(const LogSeries *series, const Shift *run, size_t count, int splits,
                       Shift *joined)
{
    Shift drift;
    if (count > 0 && find_drift(series, run, count, &drift)) {
        *joined = drift;
        return 1;
    }
    if (count < 2 || splits == 0) {
        memmove(joined, run, count * sizeof *run);
        return count;
    }
    size_t top = 0;
    for (size_t i = 1; i < count; i++) {
        top = fabs(run[i].after - run[i].before) > fabs(run[top].after - run[top].before) ? i : top;
    }
    size_t kept = join_run(series, run, top, splits - 1, joined);
    joined[kept++] = run[top];
    return kept + join_run(series, run + top + 1, count - top - 1, splits - 1, joined + kept);
}

size_t ramp_join(const LogSeries *series, Shift *shifts, size_t count)
{
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rises(&shifts[end]) == rises(&shifts[first])) {
            end++;
        }
        kept += join_run(series, shifts + first, end - first, 3, shifts + kept);
    }
    return kept;
}
