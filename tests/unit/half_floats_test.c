#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "warptrend.h"

#include <float.h>

typedef struct {
    int fraction_bits;
    int bias;
    float (*widen)(uint16_t bits);
    uint16_t (*narrow)(float value);
} Format;

static float widen_f16(uint16_t bits)
{
    return wt_f16_to_float((wt_f16){bits});
}

static uint16_t narrow_f16(float value)
{
    return wt_float_to_f16(value).bits;
}

static float widen_bf16(uint16_t bits)
{
    return wt_bf16_to_float((wt_bf16){bits});
}

static uint16_t narrow_bf16(float value)
{
    return wt_float_to_bf16(value).bits;
}

static const Format formats[] = {{10, 15, widen_f16, narrow_f16},
                                 {7, 127, widen_bf16, narrow_bf16}};

enum { SIGN = 0x8000 };

static int infinity_of(const Format *format)
{
    return (2 * format->bias + 1) << format->fraction_bits;
}

/* By IEEE 754's formula, which gives infinity the next power of two. */
static double value_of(const Format *format, int bits)
{
    const int one = 1 << format->fraction_bits;
    const int exponent = bits / one;
    return ldexp(bits % one + (exponent ? one : 0),
                 (exponent ? exponent : 1) - format->bias - format->fraction_bits);
}

static void assert_narrows(const Format *format, float value, int bits)
{
    assert_int_equal(format->narrow(value), bits);
    assert_int_equal(format->narrow(-value), bits | SIGN);
}

static void every_finite_value_converts_exactly_both_ways(void **state)
{
    (void)state;
    for (const Format *format = formats; format < formats + 2; format++) {
        for (int bits = 0; bits < infinity_of(format); bits++) {
            const float negative = format->widen(bits | SIGN);
            assert_true(format->widen(bits) == value_of(format, bits));
            assert_true(negative == -value_of(format, bits) && signbit(negative));
            assert_narrows(format, format->widen(bits), bits);
        }
    }
}

static void every_midpoint_rounds_to_even_and_its_neighbours_to_nearest(void **state)
{
    (void)state;
    for (const Format *format = formats; format < formats + 2; format++) {
        for (int bits = 0; bits < infinity_of(format); bits++) {
            const float middle = (float)((value_of(format, bits) + value_of(format, bits + 1)) / 2);
            assert_narrows(format, nextafterf(middle, 0), bits);
            assert_narrows(format, middle, bits + bits % 2);
            assert_narrows(format, nextafterf(middle, INFINITY), bits + 1);
        }
    }
}

static void infinities_and_every_nan_stay_what_they_are(void **state)
{
    (void)state;
    for (const Format *format = formats; format < formats + 2; format++) {
        assert_true(format->widen(infinity_of(format) | SIGN) == -INFINITY);
        assert_narrows(format, INFINITY, infinity_of(format));
        assert_narrows(format, FLT_MAX, infinity_of(format));
        for (int bits = infinity_of(format) + 1; bits < SIGN; bits++) {
            assert_true(isnan(format->widen(bits)) && isnan(format->widen(bits | SIGN)));
        }
        for (uint32_t bits = 0x7f800001; bits <= INT32_MAX; bits++) {
            float value;
            memcpy(&value, &bits, sizeof value);
            assert_true(format->narrow(value) % SIGN > infinity_of(format));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_finite_value_converts_exactly_both_ways),
        cmocka_unit_test(every_midpoint_rounds_to_even_and_its_neighbours_to_nearest),
        cmocka_unit_test(infinities_and_every_nan_stay_what_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
