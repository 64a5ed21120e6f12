/* Seeded noise of the kinds that benchmarks have, for the detector's test and its benchmark. */
#ifndef WARPTREND_TESTS_NOISE_H
#define WARPTREND_TESTS_NOISE_H

#include <glib.h>
#include <math.h>

typedef enum { NORMAL, HEAVY_TAILED, SPIKY, TWO_LEVELS, CORRELATED, NOISE_KINDS } NoiseKind;

static inline double draw_normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

/* Values around 1, whose ordinary scatter is `scale`. */
static inline void fill_with_noise(GRand *random, NoiseKind kind, double scale, double *values,
                                   size_t count)
{
    double previous = 0;
    for (size_t i = 0; i < count; i++) {
        double error = draw_normal(random);
        if (kind == HEAVY_TAILED) {
            error /= sqrt(-log(1 - g_rand_double(random)) + 1e-3); /* Student's t, 2 degrees */
        } else if (kind == SPIKY && g_rand_double(random) < 0.03) {
            error += g_rand_double_range(random, 5, 50);
        } else if (kind == TWO_LEVELS && g_rand_double(random) < 0.3) {
            error += 8;
        } else if (kind == CORRELATED) {
            error = previous = 0.3 * previous + 0.95 * error;
        }
        values[i] = exp(scale * error);
    }
}

#endif
