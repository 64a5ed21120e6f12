#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../support/noise.h"
#include "analysis/level_change.h"
#include "base/statistics.h"

static void one_slow_result_shows_in_full(void **state)
{
    (void)state;
    const double values[] = {100, 101, 99, 100, 100, 101, 100, 180};
    const LevelChange change = level_change_measure(values, G_N_ELEMENTS(values), 4, false);
    assert_true(fabs(change.ratio - 1.8) < 1e-9);
    assert_true(change.support == 1);
    assert_true(change.is_plain);
}

static void a_spike_that_has_passed_is_no_change(void **state)
{
    (void)state;
    const double values[] = {100, 101, 99, 100, 100, 180, 100, 101, 100, 99};
    const LevelChange change = level_change_measure(values, G_N_ELEMENTS(values), 4, false);
    assert_true(fabs(change.ratio - 1) < 1e-9);
    assert_false(change.is_plain);
}

static void what_happened_just_before_is_no_change(void **state)
{
    (void)state;
    const double stepped[] = {100, 100, 100, 100, 100, 100, 100, 100, 200, 200, 200};
    const double dipped[] = {100, 100, 100, 100, 100, 100, 100, 100, 100, 50, 100};
    assert_true(level_change_measure(stepped, 11, 9, false).ratio == 1);
    assert_true(level_change_measure(stepped, 11, 10, false).ratio == 1);
    assert_true(level_change_measure(dipped, 11, 10, false).ratio == 1);
}

static void a_spike_just_before_hides_no_step(void **state)
{
    (void)state;
    const double values[] = {10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10,
                             10, 10, 10, 10, 10, 19, 10, 10, 18, 18, 18, 18, 18};
    assert_true(level_change_measure(values, G_N_ELEMENTS(values), 19, false).ratio == 1.8);
    assert_true(level_change_measure((double[]){10, 18, 18, 18, 18}, 5, 1, false).ratio == 1.8);
}

static void a_falling_rate_is_worse(void **state)
{
    (void)state;
    const LevelChange change = level_change_measure((double[]){200, 100}, 2, 1, true);
    assert_true(change.ratio == 2);
    assert_true(change.is_plain);
}

static void without_two_sides_there_is_no_ratio(void **state)
{
    (void)state;
    assert_true(isnan(level_change_measure((double[]){1, 2}, 2, 0, false).ratio));
    assert_true(isnan(level_change_measure((double[]){1, 2}, 2, 2, false).ratio));
}

enum { TRIALS = 5000 };

/* Of series with 2% of noise whose last two values are `step` times the others. */
static int count_plain(double step, double *median_ratio)
{
    enum { COUNT = 32, EARLIER = 25 };
    static double ratios[TRIALS];
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    int plain = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double values[COUNT];
        fill_with_noise(random, NORMAL, 0.02, values, COUNT);
        values[COUNT - 2] *= step;
        values[COUNT - 1] *= step;
        const LevelChange change = level_change_measure(values, COUNT, EARLIER, false);
        plain += change.is_plain;
        ratios[trial] = change.ratio;
    }
    *median_ratio = statistics_median(ratios, TRIALS);
    return plain;
}

static void noise_is_rarely_plain_and_a_step_is(void **state)
{
    (void)state;
    double ratio;
    assert_in_range(count_plain(1, &ratio), 0, TRIALS / 1000);
    assert_in_range(count_plain(1.15, &ratio), TRIALS * 97 / 100, TRIALS);
    count_plain(1.08, &ratio);
    assert_true(fabs(ratio - 1.08) < 0.005);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_slow_result_shows_in_full),
        cmocka_unit_test(a_spike_that_has_passed_is_no_change),
        cmocka_unit_test(what_happened_just_before_is_no_change),
        cmocka_unit_test(a_spike_just_before_hides_no_step),
        cmocka_unit_test(a_falling_rate_is_worse),
        cmocka_unit_test(without_two_sides_there_is_no_ratio),
        cmocka_unit_test(noise_is_rarely_plain_and_a_step_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
