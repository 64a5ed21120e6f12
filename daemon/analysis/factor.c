#include "analysis/factor.h"

#include <math.h>

/* The standard deviation of the logarithms. */
static double scatter(const double *values, size_t count)
{
    double mean = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        mean += log(values[i]) / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        squares += pow(log(values[i]) - mean, 2);
    }
    return sqrt(squares / (double)(count - 1));
}

/* Student's t at 95%, to within 2% from two degrees of freedom on. */
static double critical_value(double freedom)
{
    return 1.96 + 2.37 / freedom + 2.82 / pow(freedom, 2) + 3.4 / pow(freedom, 3);
}

Factor factor_estimate(Crossing crossing)
{
    const double old = statistics_median(crossing.old, crossing.old_count);
    const double new = statistics_median(crossing.new, crossing.new_count);
    /* They are sorted now. */
    if (crossing.old[0] <= 0 || crossing.new[0] <= 0) {
        return (Factor){old, new, {NAN, NAN, NAN}};
    }
    /* Readings in a row share their night's luck, so the new ones count as a single night. */
    const double noise = fmax(crossing.noise, scatter(crossing.new, crossing.new_count));
    const double error = noise * sqrt(1 + 1 / (double)crossing.old_count);
    /* Noise from the median of neighbours' differences learns about a quarter as fast. */
    const double freedom = (double)(crossing.new_count - 1) + (double)crossing.nights / 4;
    const double rounding = crossing.step / 2 / old + crossing.step / 2 / new;
    const double margin = exp(critical_value(freedom) * error + rounding);
    const double ratio = new / old;
    return (Factor){old, new, {ratio, ratio / margin, ratio * margin}};
}
