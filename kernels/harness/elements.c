#include "harness/elements.h"

#include "harness/support.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define NATIVE_TYPES(X)                                                                            \
    X(WT_BOOL, uint8_t)                                                                            \
    X(WT_I8, int8_t)                                                                               \
    X(WT_U8, uint8_t)                                                                              \
    X(WT_I16, int16_t)                                                                             \
    X(WT_U16, uint16_t)                                                                            \
    X(WT_I32, int32_t)                                                                             \
    X(WT_U32, uint32_t)                                                                            \
    X(WT_I64, int64_t)                                                                             \
    X(WT_U64, uint64_t)                                                                            \
    X(WT_F32, float)                                                                               \
    X(WT_F64, double)

const ElementType *element_type(wt_type type)
{
    static const ElementType types[] = {
        [WT_I8] = {"int8", 1, false, -0x1p7, 0x1p7, 0, 0},
        [WT_U8] = {"uint8", 1, false, 0, 0x1p8, 0, 0},
        [WT_I16] = {"int16", 2, false, -0x1p15, 0x1p15, 0, 0},
        [WT_U16] = {"uint16", 2, false, 0, 0x1p16, 0, 0},
        [WT_I32] = {"int32", 4, false, -0x1p31, 0x1p31, 0, 0},
        [WT_U32] = {"uint32", 4, false, 0, 0x1p32, 0, 0},
        [WT_I64] = {"int64", 8, false, -0x1p63, 0x1p63, 0, 0},
        [WT_U64] = {"uint64", 8, false, 0, 0x1p64, 0, 0},
        [WT_F16] = {"fp16", 2, true, -65504, 65504, 2e-3, 0x1p-24},
        [WT_BF16] = {"bf16", 2, true, -0x1.fep127, 0x1.fep127, 1.6e-2, FLT_MIN},
        [WT_F32] = {"fp32", 4, true, -FLT_MAX, FLT_MAX, 1e-4, FLT_MIN},
        [WT_F64] = {"fp64", 8, true, -DBL_MAX, DBL_MAX, 1e-10, DBL_MIN},
        [WT_BOOL] = {"bool", 1, false, 0, 2, 0, 0},
        [WT_F8_E4M3] = {"fp8_e4m3", 1, true, -448, 448, 0.125, 0x1p-9},
        [WT_F8_E5M2] = {"fp8_e5m2", 1, true, -57344, 57344, 0.25, 0x1p-16},
    };
    return (size_t)type < COUNT_OF(types) ? &types[type] : NULL;
}

static double read_fp8(wt_type type, uint8_t bits)
{
    if (type == WT_F8_E5M2) {
        return wt_f16_to_float((wt_f16){(uint16_t)(bits << 8)});
    }
    const int exponent = (bits >> 3) & 0xf;
    const int fraction = bits & 0x7;
    if (exponent == 0xf && fraction == 0x7) {
        return NAN;
    }
    const double magnitude = exponent ? ldexp(fraction | 0x8, exponent - 10) : ldexp(fraction, -9);
    return bits & 0x80 ? -magnitude : magnitude;
}

/* Towards zero, which keeps a random value inside a range around it. */
static uint8_t write_fp8(wt_type type, double value)
{
    uint8_t bits = 0;
    for (uint8_t bit = 0x40; bit; bit >>= 1) {
        if (read_fp8(type, bits | bit) <= fabs(value)) {
            bits |= bit;
        }
    }
    return value < 0 ? bits | 0x80 : bits;
}

void elements_read(wt_type type, const void *elements, size_t count, double *values)
{
#define READ(tag, native)                                                                          \
    case tag:                                                                                      \
        for (size_t i = 0; i < count; i++) {                                                       \
            values[i] = (double)((const native *)elements)[i];                                     \
        }                                                                                          \
        break;

    switch (type) {
        NATIVE_TYPES(READ)
    case WT_F16:
        for (size_t i = 0; i < count; i++) {
            values[i] = wt_f16_to_float(((const wt_f16 *)elements)[i]);
        }
        break;
    case WT_BF16:
        for (size_t i = 0; i < count; i++) {
            values[i] = wt_bf16_to_float(((const wt_bf16 *)elements)[i]);
        }
        break;
    case WT_F8_E4M3:
    case WT_F8_E5M2:
        for (size_t i = 0; i < count; i++) {
            values[i] = read_fp8(type, ((const uint8_t *)elements)[i]);
        }
        break;
    }
}

static void write_values(wt_type type, void *elements, size_t count, const double *values)
{
#define WRITE(tag, native)                                                                         \
    case tag:                                                                                      \
        for (size_t i = 0; i < count; i++) {                                                       \
            ((native *)elements)[i] = (native)values[i];                                           \
        }                                                                                          \
        break;

    switch (type) {
        NATIVE_TYPES(WRITE)
    case WT_F16:
        for (size_t i = 0; i < count; i++) {
            ((wt_f16 *)elements)[i] = wt_float_to_f16((float)values[i]);
        }
        break;
    case WT_BF16:
        for (size_t i = 0; i < count; i++) {
            ((wt_bf16 *)elements)[i] = wt_float_to_bf16((float)values[i]);
        }
        break;
    case WT_F8_E4M3:
    case WT_F8_E5M2:
        for (size_t i = 0; i < count; i++) {
            ((uint8_t *)elements)[i] = write_fp8(type, values[i]);
        }
        break;
    }
}

static void randomize_integers(size_t size, char *elements, size_t count, double low, double high,
                               uint64_t *random)
{
    /* Two's complement, and a little-endian host, as every CUDA platform is. */
    const __int128 first = (__int128)ceil(low);
    const unsigned __int128 span = (unsigned __int128)((__int128)ceil(high) - first);
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = (uint64_t)first + (uint64_t)((random_next(random) * span) >> 64);
        if (size == sizeof(uint32_t)) { /* the usual size gets an inlined copy */
            memcpy(elements + i * size, &value, sizeof(uint32_t));
        } else {
            memcpy(elements + i * size, &value, size);
        }
    }
}

static void randomize_floats(wt_type type, char *elements, size_t count, double low, double high,
                             uint64_t *random)
{
    enum { CHUNK = 512, MAX_REDRAWS = 64 };
    const size_t size = element_type(type)->size;
    double values[CHUNK];
    for (size_t start = 0; start < count; start += CHUNK) {
        const size_t length = count - start < CHUNK ? count - start : CHUNK;
        for (size_t i = 0; i < length; i++) {
            const double share = random_uniform(random);
            values[i] = low * (1 - share) + high * share;
        }
        write_values(type, elements + start * size, length, values);

        /* Rounding to the type can land on `high`, which is outside the range. */
        elements_read(type, elements + start * size, length, values);
        for (size_t i = 0; i < length; i++) {
            for (int redraws = 0; values[i] >= high && redraws < MAX_REDRAWS; redraws++) {
                const double share = random_uniform(random);
                values[i] = low * (1 - share) + high * share;
                write_values(type, elements + (start + i) * size, 1, &values[i]);
                elements_read(type, elements + (start + i) * size, 1, &values[i]);
            }
        }
    }
}

#if defined(__x86_64__)
#define FOR_WIDEST_VECTORS __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define FOR_WIDEST_VECTORS
#endif

/* The usual type gets two values from each draw, in loops that the compiler can vectorise. ISO C
 * fuses no multiply-add, so a seed gives the same values with every instruction set. */
FOR_WIDEST_VECTORS
static void randomize_fp32(float *elements, size_t count, double low, double high, uint64_t *random)
{
    enum { DRAWS = 128, CHUNK = 2 * DRAWS };
    const double step = (high - low) * 0x1p-32;
    const double middle = low + step * (0x1p31 + 0.5);
    /* Rounding to the type can land on `high`, which is outside the range. */
    const float rounded_high = (float)high;
    const float largest = rounded_high < high ? rounded_high : nextafterf(rounded_high, -INFINITY);
    union {
        uint64_t draws[DRAWS];
        int32_t halves[CHUNK];
    } bits;
    float values[CHUNK];
    for (size_t start = 0; start < count; start += CHUNK) {
        uint64_t state = *random;
        for (size_t i = 0; i < DRAWS; i++) {
            bits.draws[i] = random_next(&state);
        }
        *random = state;
        for (size_t i = 0; i < CHUNK; i++) {
            const float value = (float)(middle + step * bits.halves[i]);
            values[i] = value < largest ? value : largest;
        }
        const size_t length = count - start < CHUNK ? count - start : CHUNK;
        memcpy(elements + start, values, length * sizeof *values);
    }
}

void elements_randomize(wt_type type, void *elements, size_t count, double low, double high,
                        uint64_t *random)
{
    uint64_t state = *random; /* a local, which stores to the elements cannot alias */
    if (type == WT_F32) {
        randomize_fp32(elements, count, low, high, &state);
    } else if (element_type(type)->is_float) {
        randomize_floats(type, elements, count, low, high, &state);
    } else {
        randomize_integers(element_type(type)->size, elements, count, low, high, &state);
    }
    *random = state;
}

static int compare_elements(const void *left, const void *right, void *context)
{
    const wt_type type = *(const wt_type *)context;
    double a;
    double b;
    elements_read(type, left, 1, &a);
    elements_read(type, right, 1, &b);
    if (isnan(a) || isnan(b)) {
        return (isnan(a) != 0) - (isnan(b) != 0);
    }
    /* Bytes order the integers that a double cannot tell apart. */
    return a != b ? (a > b) - (a < b) : memcmp(left, right, element_type(type)->size);
}

void elements_sort(wt_type type, void *elements, size_t count)
{
    qsort_r(elements, count, element_type(type)->size, compare_elements, &type);
}

void element_print(wt_type type, const void *element, char text[ELEMENT_TEXT_SIZE])
{
    double value;
    elements_read(type, element, 1, &value);
    if (type == WT_I64) {
        snprintf(text, ELEMENT_TEXT_SIZE, "%" PRId64, *(const int64_t *)element);
    } else if (type == WT_U64) {
        snprintf(text, ELEMENT_TEXT_SIZE, "%" PRIu64, *(const uint64_t *)element);
    } else if (isnan(value)) {
        snprintf(text, ELEMENT_TEXT_SIZE, "NaN");
    } else {
        const bool is_short_float = element_type(type)->is_float && type != WT_F64;
        snprintf(text, ELEMENT_TEXT_SIZE, "%.*g", is_short_float ? 9 : 17, value);
    }
}

uint8_t element_poison(wt_type type, int set)
{
    if (element_type(type)->is_float) {
        return 0xff;
    }
    return set % 2 ? 0x5a : 0xa5;
}
