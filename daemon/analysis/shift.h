/* Weighs the evidence that two neighbouring stretches of a series lie at different levels. Here and
 * in steps.h a point is the logarithm of a value, so 0.01 is 1%. */
#ifndef WARPTREND_ANALYSIS_SHIFT_H
#define WARPTREND_ANALYSIS_SHIFT_H

#include <stdbool.h>
#include <stddef.h>

/* Fewer points than this at a level are spikes. */
enum { SHIFT_SHORTEST_LEVEL = 3 };

/* How far even the steadiest benchmark's level wanders with no cause in the code. */
#define SHIFT_WANDER 0.002

#define SHIFT_SMALLEST 0.01

/* In standard deviations. A point further from its level counts as if it were this far. */
#define SHIFT_CLIP 3.0

/* In variances: what a change must explain when its third point arrives. */
#define SHIFT_FRESH_GAIN 12.6

/* From `start` up to, and without, `end`. */
typedef struct {
    size_t start;
    size_t end;
} Stretch;

typedef struct {
    double before;
    double after;
    double noise;    /* the standard deviation of one point */
    double strength; /* 1 is just enough to report */
} Shift;

/* The standard deviation of one point, in the part of the series around `at`. */
double shift_noise(const double *points, size_t count, size_t at);

/* Neither stretch is empty. Only their points near the border count, which bounds the cost. */
Shift shift_measure(const double *points, Stretch before, Stretch after, double noise);

/* How often points in a random order would fall on the two sides of `divide` as neatly as these do
 * (Fisher's exact test). This holds for noise of any shape. */
double shift_chance(const double *points, Stretch before, Stretch after, double divide);

#endif
