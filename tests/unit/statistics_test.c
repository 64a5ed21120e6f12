#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/statistics.h"

#include <float.h>
#include <glib.h>
#include <math.h>

static void takes_the_middle_of_odd_and_even_counts(void **state)
{
    (void)state;
    assert_true(isnan(statistics_median(NULL, 0)));
    assert_true(statistics_median((double[]){7}, 1) == 7);
    assert_true(statistics_median((double[]){9, -1, 4}, 3) == 4);
    assert_true(statistics_median((double[]){9, 1, 4, 2}, 4) == 3);
    assert_true(statistics_median((double[]){DBL_MAX, DBL_MAX}, 2) == DBL_MAX);
}

static Estimate estimate_ranks(size_t count)
{
    static double ranks[10000];
    for (size_t i = 0; i < count; i++) {
        ranks[i] = (double)(count - i);
    }
    return statistics_estimate(ranks, count);
}

static void has_no_interval_below_six_values(void **state)
{
    (void)state;
    for (size_t count = 0; count < 6; count++) {
        assert_true(isnan(estimate_ranks(count).low) && isnan(estimate_ranks(count).high));
    }
}

/* From exact binomial sums. Past 1,074 values, the first terms underflow a double. */
static void has_the_ranks_of_the_sign_test(void **state)
{
    (void)state;
    static const size_t ranks[][2] = {{6, 1},    {8, 1},      {9, 2},       {20, 6},
                                      {100, 40}, {1000, 469}, {10000, 4902}};
    for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++) {
        const Estimate estimate = estimate_ranks(ranks[i][0]);
        assert_int_equal(estimate.low, ranks[i][1]);
        assert_int_equal(estimate.high, ranks[i][0] + 1 - ranks[i][1]);
    }
}

static void covers_the_median_of_a_skewed_distribution(void **state)
{
    (void)state;
    enum { TRIALS = 4000, COUNT = 17 }; /* whose exact coverage is 95.1% */
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double values[COUNT];
        for (int i = 0; i < COUNT; i++) {
            values[i] = -log2(1 - g_rand_double(random));
        }
        const Estimate estimate = statistics_estimate(values, COUNT);
        covered += estimate.low <= 1 && 1 <= estimate.high;
    }
    assert_in_range(covered, TRIALS * 94 / 100, TRIALS * 96 / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_the_middle_of_odd_and_even_counts),
        cmocka_unit_test(has_no_interval_below_six_values),
        cmocka_unit_test(has_the_ranks_of_the_sign_test),
        cmocka_unit_test(covers_the_median_of_a_skewed_distribution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
