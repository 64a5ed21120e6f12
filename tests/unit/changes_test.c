#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../support/noise.h"
#include "analysis/changes.h"

enum { POINTS = 120, STEP = 70, TRIALS = 100 };

static void plant(double *values, size_t from, double ratio, double growth)
{
    for (size_t i = from; i < POINTS; i++) {
        values[i] *= ratio * pow(growth, (double)(i - from));
    }
}

static void finds_a_step_in_any_noise_and_unit(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int exact = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double values[POINTS];
        const double ratio = trial % 2 ? 1.25 : 0.8;
        fill_with_noise(random, trial % NOISE_KINDS, 0.01, values, POINTS);
        plant(values, STEP, ratio, 1);
        size_t count, scaled_count;
        g_autofree Change *found = changes_find(values, POINTS, &count);
        plant(values, 0, 1e-9, 1);
        g_autofree Change *scaled = changes_find(values, POINTS, &scaled_count);
        assert_true(count > 0);
        assert_int_equal(scaled_count, count);
        assert_int_equal(scaled[0].index, found[0].index);
        exact += count == 1 && labs((long)found[0].index - STEP) <= 1 && found[0].is_certain &&
                 !found[0].is_drift && fabs(found[0].ratio / ratio - 1) < 0.03;
    }
    assert_in_range(exact, 95, TRIALS);
}

static void quiet_series_are_never_certain(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    size_t suspects = 0;
    for (int trial = 0; trial < 10 * TRIALS; trial++) {
        double values[POINTS];
        fill_with_noise(random, trial % NOISE_KINDS, 0.02, values, POINTS);
        size_t count;
        g_autofree Change *found = changes_find(values, POINTS, &count);
        suspects += count;
        for (size_t i = 0; i < count; i++) {
            assert_false(found[i].is_certain);
        }
    }
    assert_in_range(suspects, 0, 10 * TRIALS * POINTS / 4000);
}

static void spikes_are_only_worth_another_run(void **state)
{
    (void)state;
    double values[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        values[i] = i == 30 || i == 31 || i == POINTS - 1 ? 500 : 100;
    }
    values[50] = NAN;
    values[51] = 0;
    for (size_t length = 1; length <= POINTS; length++) {
        size_t count;
        free(changes_find(values, length, &count));
        assert_int_equal(count, 0);
    }
    Change last;
    assert_true(changes_last_is_suspect(values, POINTS, &last));
    assert_true(fabs(last.ratio - 5) < 1e-9);
    assert_false(changes_last_is_suspect(values, POINTS - 1, NULL));
}

static void a_slow_drift_is_seen_within_a_month(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int named = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double values[POINTS];
        fill_with_noise(random, NORMAL, trial % 2 ? 0.003 : 0.02, values, POINTS);
        plant(values, POINTS - 30, 1, 1.003);
        size_t count;
        g_autofree Change *found = changes_find(values, POINTS, &count);
        assert_true(count > 0 && found[count - 1].ratio > 1.02);
        named += trial % 2 && count == 1 && found[0].is_drift && found[0].is_certain;
    }
    assert_in_range(named, TRIALS * 45 / 100, TRIALS);
}

static void a_drift_is_one_change_however_long_and_beside_a_step(void **state)
{
    (void)state;
    /* The drift runs from 40 to 440; the step comes before it, after it, or never. */
    const size_t steps[] = {20, 470, 500};
    for (size_t kind = 0; kind < G_N_ELEMENTS(steps); kind++) {
        double values[500];
        for (size_t i = 0; i < 500; i++) {
            values[i] = pow(1.002, CLAMP((double)i, 40, 440)) * (i < steps[kind] ? 1 : 1.3);
        }
        size_t count;
        g_autofree Change *found = changes_find(values, 500, &count);
        assert_int_equal(count, steps[kind] < 500 ? 2 : 1);
        const Change drift = found[kind == 0];
        assert_true(drift.is_drift && drift.is_certain);
        assert_in_range(drift.index, 38, 44);
        assert_in_range(drift.end, 436, 442);
        assert_true(fabs(drift.ratio / pow(1.002, 400) - 1) < 0.01);
        assert_true(count == 1 || found[kind == 1].index == steps[kind]);
    }
}

static void a_slowdown_its_revert_and_the_next_are_three_changes(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    double values[POINTS];
    fill_with_noise(random, NORMAL, 0.005, values, POINTS);
    plant(values, 100, 1.1, 1);
    plant(values, 105, 1 / 1.1, 1);
    plant(values, 110, 1.2, 1);
    size_t count;
    g_autofree Change *found = changes_find(values, POINTS, &count);
    assert_int_equal(count, 3);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(found[i].index, 100 + 5 * i);
    }
    assert_true(fabs(found[2].ratio - 1.2) < 0.01);
}

static void a_slowdown_that_brings_noise_is_found_in_days(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    int exact = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double values[POINTS];
        fill_with_noise(random, NORMAL, 0.002, values, STEP);
        fill_with_noise(random, NORMAL, 0.05, values + STEP, POINTS - STEP);
        plant(values, STEP, 1.5, 1);
        size_t count;
        g_autofree Change *found = changes_find(values, STEP + 6, &count);
        exact += count > 0 && found->index == STEP;
    }
    assert_in_range(exact, 85, TRIALS);
}

static void a_stray_zero_or_negative_value_hides_no_step(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int stray = -1; stray <= 0; stray++) {
        double values[POINTS];
        fill_with_noise(random, NORMAL, 0.005, values, POINTS);
        plant(values, 0, 1e-3, 1);
        plant(values, STEP, 1.05, 1);
        values[STEP - 5] = stray;
        size_t count;
        g_autofree Change *found = changes_find(values, POINTS, &count);
        assert_int_equal(count, 1);
        assert_int_equal(found->index, STEP);
        assert_true(fabs(found->ratio - 1.05) < 0.005 && found->is_certain);
    }
}

static void counts_may_be_zero_or_negative(void **state)
{
    (void)state;
    const double pairs[][2] = {{0, 0}, {0, 12}, {12, 0}, {3, 4}, {-5, 2}, {-5, -4}, {0, -1}};
    for (size_t pair = 0; pair < G_N_ELEMENTS(pairs); pair++) {
        const double before = pairs[pair][0];
        const double after = pairs[pair][1];
        double values[23];
        for (size_t i = 0; i < 23; i++) {
            values[i] = i < 20 ? before : after;
        }
        values[7] = NAN;
        assert_int_equal(changes_last_is_suspect(values, 21, NULL), before != after);
        size_t count;
        g_autofree Change *found = changes_find(values, 23, &count);
        assert_int_equal(count, before != after);
        if (count > 0) {
            assert_int_equal(found->index, 20);
            assert_true(found->before == before && found->after == after && found->is_certain);
            assert_true(before > 0 && after > 0 ? found->ratio == after / before
                                                : isnan(found->ratio));
        }
    }
}

static void reruns_count_once_but_nights_count_each(void **state)
{
    (void)state;
    const int64_t hour = 3600000000;
    const Origin origins[] = {
        {"a", 0}, {"b", hour}, {"b", 2 * hour}, {"b", 3 * hour}, {"b", 25 * hour}};
    double values[] = {1, 5, 90, 7, 8};
    size_t firsts[5];
    assert_int_equal(changes_merge_repeats(values, origins, 5, firsts), 3);
    assert_true(values[1] == 7 && values[2] == 8 && firsts[2] == 4);
}

static void the_shortest_series_have_no_change(void **state)
{
    (void)state;
    const double values[] = {1, 1, 9, 9, 9};
    for (size_t length = 0; length <= 5; length++) {
        size_t count;
        free(changes_find(values, length, &count));
        assert_int_equal(count, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_a_step_in_any_noise_and_unit),
        cmocka_unit_test(quiet_series_are_never_certain),
        cmocka_unit_test(spikes_are_only_worth_another_run),
        cmocka_unit_test(a_slow_drift_is_seen_within_a_month),
        cmocka_unit_test(a_drift_is_one_change_however_long_and_beside_a_step),
        cmocka_unit_test(a_slowdown_its_revert_and_the_next_are_three_changes),
        cmocka_unit_test(a_slowdown_that_brings_noise_is_found_in_days),
        cmocka_unit_test(a_stray_zero_or_negative_value_hides_no_step),
        cmocka_unit_test(counts_may_be_zero_or_negative),
        cmocka_unit_test(reruns_count_once_but_nights_count_each),
        cmocka_unit_test(the_shortest_series_have_no_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
