#include "search/forecast.h"

/* The cost of a guess grows with the square of this. */
enum { MAX_KNOWN = 128 };

/* The share of a score's variance that is noise, or is that configuration's alone. */
static const double own_variance = 0.1;

/* How alike two configurations are that differ in one axis: by one place, and by many. */
static const double neighbour_likeness = 0.75;
static const double stranger_likeness = 0.4;

/* It models ranks, so that one very slow configuration does not flatten all the others. */
struct Forecast {
    const Space *space;
    size_t count;
    size_t *positions;                  /* of each known configuration, on each axis */
    double *likeness;                   /* by distance along an axis */
    double lower[MAX_KNOWN][MAX_KNOWN]; /* the Cholesky factor of their likenesses */
    double whitened[MAX_KNOWN];         /* their scores, divided by that factor */
    double best;                        /* the score that is expected of the fastest */
};

static void compare_with_known(const Forecast *forecast, size_t configuration, size_t count,
                               double *likenesses)
{
    const size_t axes = forecast->space->axis_count;
    for (size_t i = 0; i < count; i++) {
        likenesses[i] = 1;
    }
    for (size_t axis = 0; axis < axes; axis++) {
        const size_t own = space_position(forecast->space, configuration, axis);
        for (size_t i = 0; i < count; i++) {
            const size_t other = forecast->positions[i * axes + axis];
            likenesses[i] *= forecast->likeness[MAX(own, other) - MIN(own, other)];
        }
    }
}

static double dot(const double *a, const double *b, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += a[i] * b[i];
    }
    return total;
}

/* Fills `row` with the configuration's likenesses to the known ones, divided by their factor. */
static void project(const Forecast *forecast, size_t configuration, double *row)
{
    compare_with_known(forecast, configuration, forecast->count, row);
    for (size_t i = 0; i < forecast->count; i++) {
        row[i] = (row[i] - dot(forecast->lower[i], row, i)) / forecast->lower[i][i];
    }
}

static void learn(Forecast *forecast, size_t configuration, double score)
{
    const size_t index = forecast->count;
    const size_t axes = forecast->space->axis_count;
    double *row = forecast->lower[index];
    project(forecast, configuration, row);
    row[index] = sqrt(1 + own_variance - dot(row, row, index));
    forecast->whitened[index] = (score - dot(row, forecast->whitened, index)) / row[index];
    for (size_t axis = 0; axis < axes; axis++) {
        forecast->positions[index * axes + axis] =
            space_position(forecast->space, configuration, axis);
    }
    forecast->count++;
}

/* Close to the normal distribution's quantile. A failure counts as middling, not as slow: the
 * fastest often lie just inside a limit, such as that of shared memory. */
static double score_of(size_t rank, size_t timed)
{
    const double place = (double)rank + 0.5;
    return rank < timed ? log(place / ((double)timed - place)) / 1.8 : 0;
}

/* All of the fastest, and an even spread of the rest. */
static size_t rank_to_learn(size_t index, size_t count)
{
    const size_t half = MAX_KNOWN / 2;
    return count <= MAX_KNOWN || index < half ? index
                                              : half + (index - half) * (count - half) / half;
}

static double *tabulate_likeness(const Space *space)
{
    size_t longest = 1;
    for (size_t axis = 0; axis < space->axis_count; axis++) {
        longest = MAX(longest, space->axes[axis].size);
    }
    const double decay = (neighbour_likeness - stranger_likeness) / (1 - stranger_likeness);
    double *likeness = g_new(double, longest);
    for (size_t distance = 0; distance < longest; distance++) {
        likeness[distance] =
            stranger_likeness + (1 - stranger_likeness) * pow(decay, (double)distance);
    }
    return likeness;
}

Forecast *forecast_new(const Space *space, const size_t *ranked, size_t count, size_t failures)
{
    Forecast *forecast = g_new0(Forecast, 1);
    forecast->space = space;
    forecast->positions = g_new0(size_t, MAX_KNOWN * space->axis_count);
    forecast->likeness = tabulate_likeness(space);
    for (size_t i = 0; i < MIN(count, MAX_KNOWN); i++) {
        const size_t rank = rank_to_learn(i, count);
        learn(forecast, ranked[rank], score_of(rank, count - failures));
    }
    double row[MAX_KNOWN];
    project(forecast, ranked[0], row);
    forecast->best = dot(row, forecast->whitened, forecast->count);
    return forecast;
}

void forecast_free(Forecast *forecast)
{
    g_free(forecast->positions);
    g_free(forecast->likeness);
    g_free(forecast);
}

double forecast_promise(const Forecast *forecast, size_t configuration)
{
    double row[MAX_KNOWN];
    project(forecast, configuration, row);
    const double lead = forecast->best - dot(row, forecast->whitened, forecast->count);
    const double spread = sqrt(1 + own_variance - dot(row, row, forecast->count));
    const double z = lead / spread;
    return lead * erfc(-z / G_SQRT2) / 2 + spread * exp(-z * z / 2) / sqrt(2 * G_PI);
}
