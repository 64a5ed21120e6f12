#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* cmocka's; the product has a function of that name */

#include "harness/checker.h"
#include "harness/elements.h"

#include <stdlib.h>

enum { COUNT = 1500 }; /* several of the checker's chunks, and a part of one */

static float want[COUNT];
static float got[COUNT];
static Outcome outcome;
static Difference difference;

static Output output_of(wt_type type, const void *actual, const void *expected, size_t count)
{
    const double typical = checker_typical_size(type, &expected, &count, 1);
    return (Output){
        .name = "y",
        .type = type,
        .got = actual,
        .want = expected,
        .count = count,
        .tolerance = checker_default_tolerance(type, typical),
        .poison = element_poison(type, 0),
    };
}

static bool passes(Output output)
{
    outcome = (Outcome){0};
    return checker_compare(&output, &difference, &outcome);
}

static bool floats_pass(void)
{
    return passes(output_of(WT_F32, got, want, COUNT));
}

static void fill(double scale, uint64_t *random)
{
    elements_randomize(WT_F32, want, COUNT, -scale, scale, random);
    memcpy(got, want, sizeof got);
}

static void passes_rounding_and_finds_one_error_anywhere_at_any_scale(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int exponent = -30; exponent <= 30; exponent++) {
        const double scale = pow(10, exponent);
        fill(scale, &random);
        for (size_t i = 0; i < COUNT; i++) {
            got[i] += (float)(scale * 1e-6 * random_uniform(&random));
        }
        assert_true(floats_pass());

        const size_t index = random_next(&random) % COUNT;
        got[index] += (float)(scale * 1e-3);
        assert_false(floats_pass());
        assert_int_equal(outcome.kind, OUTCOME_WRONG);
        assert_int_equal(strtoul(outcome.reason + strlen("y["), NULL, 10), index);
        assert_int_equal(difference.differing, 1);
    }
}

static void one_huge_value_does_not_excuse_the_rest(void **state)
{
    (void)state;
    fill(1, &(uint64_t){2});
    got[0] = want[0] = 1e30F;
    got[9] += 0.01F;
    assert_false(floats_pass());
}

static void values_that_are_not_finite_match_only_themselves(void **state)
{
    (void)state;
    const float values[] = {1, NAN, INFINITY, -INFINITY};
    fill(1, &(uint64_t){3});
    got[COUNT - 2] = nextafterf(got[COUNT - 2], 2); /* or equal bytes would decide it */
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        for (size_t j = 0; j < COUNT_OF(values); j++) {
            got[COUNT - 1] = values[i];
            want[COUNT - 1] = values[j];
            assert_int_equal(floats_pass(), i == j);
        }
    }
    want[COUNT - 1] = NAN;
    memset(&got[COUNT - 1], element_poison(WT_F32, 0), sizeof *got);
    assert_false(floats_pass());
    assert_non_null(strstr(outcome.reason, "never written"));
}

static void tells_flushed_values_from_cancellation(void **state)
{
    (void)state;
    fill(1, &(uint64_t){4});
    for (size_t i = 100; i < 110; i++) {
        want[i] = 1e-7F;
        got[i] = 0;
    }
    assert_false(floats_pass());
    assert_non_null(strstr(outcome.reason, "y[100] is 0"));
    assert_int_equal(difference.differing, 10);

    got[109] = 2e-7F;
    assert_true(floats_pass());
}

static void compares_integers_past_the_precision_of_a_double(void **state)
{
    (void)state;
    const uint64_t large[] = {UINT64_MAX, UINT64_MAX - 1};
    assert_false(passes(output_of(WT_U64, &large[1], &large[0], 1)));
    assert_string_equal(outcome.reason,
                        "y[0] is 18446744073709551614, expected 18446744073709551615; "
                        "1 of 1 differ");
}

static void a_tolerance_is_inclusive_and_relative_to_the_reference(void **state)
{
    (void)state;
    const double expected = 8;
    const double actual[] = {5, 11, 4.99, 11.01};
    for (size_t i = 0; i < COUNT_OF(actual); i++) {
        Output output = output_of(WT_F64, &actual[i], &expected, 1);
        output.tolerance = (Tolerance){.relative = 0.25, .absolute = 1};
        assert_int_equal(passes(output), i < 2);
    }
}

static void an_unordered_output_of_any_type_may_move_but_not_change(void **state)
{
    (void)state;
    enum { LENGTH = 101 };
    uint64_t random = 5;
    for (wt_type type = WT_I8; type <= WT_F64; type++) {
        const size_t size = element_type(type)->size;
        _Alignas(uint64_t) char expected[LENGTH * sizeof(uint64_t)];
        _Alignas(uint64_t) char actual[sizeof expected];
        elements_randomize(type, expected, LENGTH, 10, 100, &random);
        for (size_t i = 0; i < LENGTH; i++) {
            memcpy(actual + i * size, expected + i * 37 % LENGTH * size, size);
        }
        Output output = output_of(type, actual, expected, LENGTH);
        assert_false(passes(output));
        output.is_unordered = true;
        assert_true(passes(output));
        elements_randomize(type, actual, 1, 1, 2, &random);
        assert_false(passes(output));
    }
}

static void an_unordered_output_keeps_its_tolerance(void **state)
{
    (void)state;
    Output output = output_of(WT_F32, (float[]){3, 1.000001F, 2}, (float[]){1, 2, 3}, 3);
    output.is_unordered = true;
    assert_true(passes(output));
}

static void an_error_is_told_at_its_true_size(void **state)
{
    (void)state;
    const float right[] = {1, 100, 100, 100, 400};
    const struct {
        float values[5];
        double relative;
    } cases[] = {
        {{1, 101, 101, 101, 404}, 0.01},
        {{1, 100, 100, 100, 500}, 0.25},
        {{3, 100, 100, 100, 400}, 0.02}, /* of the typical size, since the value is smaller */
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_false(passes(output_of(WT_F32, cases[i].values, right, 5)));
        assert_float_equal(difference.max_relative, cases[i].relative, 1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_rounding_and_finds_one_error_anywhere_at_any_scale),
        cmocka_unit_test(one_huge_value_does_not_excuse_the_rest),
        cmocka_unit_test(values_that_are_not_finite_match_only_themselves),
        cmocka_unit_test(tells_flushed_values_from_cancellation),
        cmocka_unit_test(compares_integers_past_the_precision_of_a_double),
        cmocka_unit_test(a_tolerance_is_inclusive_and_relative_to_the_reference),
        cmocka_unit_test(an_unordered_output_of_any_type_may_move_but_not_change),
        cmocka_unit_test(an_unordered_output_keeps_its_tolerance),
        cmocka_unit_test(an_error_is_told_at_its_true_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
