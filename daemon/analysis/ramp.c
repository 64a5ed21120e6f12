#include "analysis/ramp.h"

#include "analysis/allocate.h"

#include <math.h>

enum { SHORTEST_SLOPE = 8, MARGIN = 48, GRID = 48 };

/* In variances: what each step must gain, and what a ramp must gain over one step. */
#define STEP_COST 12.0
#define RAMP_COST 16.0

/* A ramp that leaves more than this for each point explains nothing, however bad the steps are. */
#define MOST_VARIANCES 3.0

/* Sums over the points before an index, which make any ramp's fit a few operations. */
typedef struct {
    double values;
    double moments; /* of each value times its index */
    double squares;
} Sums;

static double median_of_three(double a, double b, double c)
{
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

static Sums *accumulate(const double *points, size_t count, double noise)
{
    Sums *sums = allocate_array(count + 1, sizeof *sums);
    for (size_t i = 0; i < count; i++) {
        const double *near = points + (i == 0 ? 0 : i + 1 == count ? i - 2 : i - 1);
        const double usual = median_of_three(near[0], near[1], near[2]);
        const double reach = SHIFT_CLIP * noise;
        const double value = median_of_three(usual - reach, points[i], usual + reach) - points[0];
        sums[i + 1] = (Sums){sums[i].values + value, sums[i].moments + value * (double)i,
                             sums[i].squares + value * value};
    }
    return sums;
}

static double level_loss(const Sums *sums, size_t start, size_t end)
{
    const double sum = sums[end].values - sums[start].values;
    return sums[end].squares - sums[start].squares - sum * sum / (double)(end - start);
}

/* Least squares on x, which is 0 up to the slope's start and 1 from its end. */
static double ramp_loss(const Sums *sums, size_t count, Ramp *ramp)
{
    const size_t start = ramp->slope.start;
    const size_t end = ramp->slope.end;
    const double length = (double)(end - start);
    const double rest = (double)(count - end);
    const double x = (length - 1) / 2 + rest;
    const double xx = (length - 1) * (2 * length - 1) / (6 * length) + rest;
    const double on_slope = sums[end].moments - sums[start].moments -
                            (double)start * (sums[end].values - sums[start].values);
    const double xy = on_slope / length + sums[count].values - sums[end].values;
    const double covariance = xy - x * sums[count].values / (double)count;
    const double rise = covariance / (xx - x * x / (double)count);
    ramp->before = (sums[count].values - rise * x) / (double)count;
    ramp->after = ramp->before + rise;
    return level_loss(sums, 0, count) - rise * covariance;
}

bool ramp_fit(const double *points, const Stretch *stretches, size_t stretch_count, Ramp *ramp)
{
    const Stretch first = stretches[0];
    const Stretch last = stretches[stretch_count - 1];
    const size_t offset = first.end - first.start > MARGIN ? first.end - MARGIN : first.start;
    const size_t count = (last.end - last.start > MARGIN ? last.start + MARGIN : last.end) - offset;
    const double noise = shift_noise(points + offset, count, count / 2);
    Sums *sums = accumulate(points + offset, count, noise);

    double least = (STEP_COST * (double)(stretch_count - 2) - RAMP_COST) * noise * noise;
    for (size_t i = 0; i < stretch_count; i++) {
        least += level_loss(sums, i == 0 ? 0 : stretches[i].start - offset,
                            i + 1 == stretch_count ? count : stretches[i].end - offset);
    }
    least = fmin(least, MOST_VARIANCES * (double)count * noise * noise);
    bool fits = false;
    const size_t stride = count / GRID + 1;
    for (size_t end = count - 1; end >= SHORTEST_SLOPE && end < count; end -= stride) {
        for (size_t start = 0; start + SHORTEST_SLOPE <= end; start += stride) {
            Ramp candidate = {.slope = {start, end}};
            const double loss = ramp_loss(sums, count, &candidate);
            if (loss < least) {
                least = loss;
                fits = true;
                *ramp = (Ramp){{offset + start, offset + end},
                               points[offset] + candidate.before,
                               points[offset] + candidate.after,
                               noise};
            }
        }
    }
    free(sums);
    return fits;
}
