/* Prints the detector's speed, and its false messages on quiet series, as JSON. */
#include "../support/noise.h"
#include "analysis/changes.h"

#include <stdio.h>

enum { SERIES = 10000, NIGHTS = 30, LONGEST = 100000 };

static double milliseconds_per_thousand(GRand *random, size_t points)
{
    g_autofree double *values = g_new(double, points);
    int64_t spent = 0;
    for (size_t done = 0; done < 5 * (size_t)LONGEST; done += points) {
        fill_with_noise(random, done / points % NOISE_KINDS, 0.01, values, points);
        for (size_t i = 0; i < points; i++) {
            values[i] *= i / 100 % 2 ? 1.1 : 1;
        }
        size_t count;
        const int64_t start = g_get_monotonic_time();
        free(changes_find(values, points, &count));
        spent += g_get_monotonic_time() - start;
    }
    return (double)spent / (5.0 * LONGEST);
}

/* As the daemon sees it: a window that ends one point later each night. */
static bool has_false_message(const double *values, size_t history)
{
    bool has_message = false;
    for (size_t end = history + 1; end <= history + NIGHTS; end++) {
        const size_t length = MIN(end, CHANGES_WINDOW);
        size_t count;
        g_autofree Change *changes = changes_find(values + end - length, length, &count);
        for (size_t i = 0; i < count; i++) {
            has_message |= changes[i].is_certain;
        }
    }
    return has_message;
}

int main(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const double usual = milliseconds_per_thousand(random, 1000);
    const double longest = milliseconds_per_thousand(random, LONGEST);
    int messages = 0;
    for (int series = 0; series < SERIES; series++) {
        double values[CHANGES_WINDOW + NIGHTS];
        const double scale = 0.002 * pow(25, g_rand_double(random));
        fill_with_noise(random, series % NOISE_KINDS, scale, values, G_N_ELEMENTS(values));
        messages += has_false_message(values, (size_t)g_rand_int_range(random, 0, CHANGES_WINDOW));
    }
    printf("{\"usual\": %f, \"longest\": %f, \"series\": %d, \"messages\": %d}\n", usual, longest,
           SERIES, messages);
    return 0;
}
