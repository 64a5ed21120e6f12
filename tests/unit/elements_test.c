/* Random inputs: inside their range, spread evenly over it, and fixed by the seed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* cmocka's; the product has a function of that name */

#include "harness/elements.h"
#include "harness/support.h"

#include <float.h>
#include <stdlib.h>

enum { COUNT = 20011, BINS = 10 };

static double *draw(wt_type type, double low, double high, uint64_t seed)
{
    void *elements = allocate(COUNT, element_type(type)->size);
    double *values = allocate(COUNT, sizeof *values);
    elements_randomize(type, elements, COUNT, low, high, &seed);
    elements_read(type, elements, COUNT, values);
    free(elements);
    return values;
}

static void assert_even(wt_type type, double low, double high)
{
    double *values = draw(type, low, high, 1);
    size_t bins[BINS] = {0};
    for (size_t i = 0; i < COUNT; i++) {
        assert_true(values[i] >= low && values[i] < high);
        bins[(size_t)((values[i] - low) / (high - low) * BINS)]++;
    }
    for (size_t i = 0; i < BINS; i++) {
        assert_in_range(bins[i], 1800, 2200);
    }
    free(values);
}

static void every_type_fills_its_range_evenly(void **state)
{
    (void)state;
    for (wt_type type = WT_I8; type <= WT_F64; type++) {
        assert_even(type, 0, 100);
    }
    assert_even(WT_F32, -1, 1);
    assert_even(WT_F32, -FLT_MAX, FLT_MAX);
    assert_even(WT_F32, 0, 1e-30);
}

static void rounding_never_reaches_the_top_of_a_range(void **state)
{
    (void)state;
    double *values = draw(WT_F32, 1, 1 + 2 * (double)FLT_EPSILON, 1);
    for (size_t i = 0; i < COUNT; i++) {
        assert_true(values[i] == 1 || values[i] == 1 + FLT_EPSILON);
    }
    free(values);
}

static void values_follow_the_seed_and_not_their_neighbours(void **state)
{
    (void)state;
    double *values = draw(WT_F32, -1, 1, 1);
    double *again = draw(WT_F32, -1, 1, 1);
    double *other = draw(WT_F32, -1, 1, 2);
    assert_memory_equal(values, again, COUNT * sizeof *values);
    double with_other = 0;
    double with_next = 0;
    for (size_t i = 0; i + 1 < COUNT; i++) {
        with_other += values[i] * other[i] / COUNT;
        with_next += values[i] * values[i + 1] / COUNT;
    }
    assert_true(fabs(with_other) < 0.01 && fabs(with_next) < 0.01);
    free(values);
    free(again);
    free(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_fills_its_range_evenly),
        cmocka_unit_test(rounding_never_reaches_the_top_of_a_range),
        cmocka_unit_test(values_follow_the_seed_and_not_their_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
