#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../support/noise.h"
#include "analysis/level_change.h"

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

static void a_falling_rate_is_worse(void **state)
{
    (void)state;
    const LevelChange change = level_change_measure((double[]){200, 100}, 2, 1, true);
    assert_true(change.ratio == 2);
    assert_true(change.is_plain);
}

static void without_two_positive_sides_there_is_no_ratio(void **state)
{
    (void)state;
    assert_true(isnan(level_change_measure((double[]){1, 2}, 2, 0, false).ratio));
    assert_true(isnan(level_change_measure((double[]){1, 2}, 2, 2, false).ratio));
    assert_true(isnan(level_change_measure((double[]){0, 2}, 2, 1, false).ratio));
}

/* Of series with 2% of noise whose last three values are `step` times the others. */
static int count_plain(int trials, double step)
{
    enum { COUNT = 24, EARLIER = 17 };
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    int plain = 0;
    for (int trial = 0; trial < trials; trial++) {
        double values[COUNT];
        fill_with_noise(random, NORMAL, 0.02, values, COUNT);
        for (size_t i = COUNT - 3; i < COUNT; i++) {
            values[i] *= step;
        }
        plain += level_change_measure(values, COUNT, EARLIER, false).is_plain;
    }
    return plain;
}

static void noise_is_rarely_plain_and_a_step_is(void **state)
{
    (void)state;
    assert_true(count_plain(10000, 1) <= 20);
    assert_true(count_plain(1000, 1.15) >= 980);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_slow_result_shows_in_full),
        cmocka_unit_test(a_spike_that_has_passed_is_no_change),
        cmocka_unit_test(what_happened_just_before_is_no_change),
        cmocka_unit_test(a_falling_rate_is_worse),
        cmocka_unit_test(without_two_positive_sides_there_is_no_ratio),
        cmocka_unit_test(noise_is_rarely_plain_and_a_step_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
