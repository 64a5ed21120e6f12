/* Weighs the evidence that two neighbouring stretches of a series lie at different levels. Here and
 * in steps.h and ramp.h a point is the logarithm of a value, so 0.01 is 1%. */
#ifndef WARPTREND_ANALYSIS_SHIFT_H
#define WARPTREND_ANALYSIS_SHIFT_H

#include <stdbool.h>
#include <stddef.h>

enum {
    SHIFT_SHORTEST_LEVEL = 3, /* fewer points than this are spikes */
    SHIFT_REACH = 64,         /* the points that count on each side of a change */
    SHIFT_OUTLIER = 3,        /* in standard deviations */
};

#define SHIFT_SMALLEST 0.01

/* The constants that are fitted to data. tests/bench/validate.c chooses them. */
typedef struct Sensitivity {
    double gain;   /* in variances: the loss that a change must explain */
    double young;  /* a newest level with fewer points than this needs only their share of it */
    double doubt;  /* an old level with this many points counts as having twice the variance */
    double wander; /* how far even the steadiest level moves with no cause in the code */
} Sensitivity;

/* From `start` up to, and without, `end`. */
typedef struct {
    size_t start;
    size_t end;
} Stretch;

typedef struct {
    double *points;
    size_t count;
    Sensitivity sensitivity;
} LogSeries;

typedef struct {
    Stretch old; /* the points that were weighed. Only a drift has others between them */
    Stretch new;
    double before;
    double after;
    double noise;    /* the standard deviation of one point */
    double strength; /* 1 is just enough to report */
    bool is_certain;
} Shift;

/* Of a point that is `distance` standard deviations from its level. It starts as the square, and
 * flattens, so that no spike weighs more than an outlier's square (Geman and McClure's loss). */
static inline double shift_loss(double distance)
{
    const double most = SHIFT_OUTLIER * SHIFT_OUTLIER;
    return most - most * most / (most + distance * distance);
}

/* The standard deviation of one point around `at`, whether or not the level changes there. */
double shift_noise(const double *points, size_t count, size_t at);

/* Neither stretch is empty. */
Shift shift_measure(const LogSeries *series, Stretch old, Stretch new);

#endif
