/*
 * The one header of a warptrend benchmark, for C and CUDA. docs/benchmarks.md is its manual.
 *
 * A benchmark NAME is a `struct NAME` of sizes and buffer pointers, and a few functions over it,
 * each opened by a WT_ macro. Inside them `p` points to the struct and `run` to the harness.
 *
 *     struct saxpy { int64_t n; const float *x; float *y; };
 *     WT_BENCHMARK(saxpy) { WT_AXIS(n, 1 << 20); WT_INPUT(x, p->n); WT_INOUT(y, p->n); }
 *     WT_REFERENCE(saxpy) { ... }
 *     WT_GPU_VARIANT(saxpy, naive) { kernel<<<wt_blocks(p->n, 256), 256, 0, run->stream>>>(*p); }
 */
#ifndef WARPTREND_H
#define WARPTREND_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A build records this number, and the worker refuses one from a later version. */
#define WT_ABI_VERSION 1

#ifdef __CUDACC__
#define WT_INLINE static inline __host__ __device__
#else
#define WT_INLINE static inline
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Describing a benchmark ---------------------------------------------------------------- */

/* Declares axes, buffers and work. Runs once for each combination of the axes' values. */
#define WT_BENCHMARK(name) WT_HOOK_(WT_HOOK_BENCHMARK, name, "", wt_##name##_benchmark)

/* Sets p->field to one of the listed values. `--param field=VALUE` supplies any other. */
#define WT_AXIS(field, ...)                                                                        \
    do {                                                                                           \
        const int64_t wt_values[] = {__VA_ARGS__};                                                 \
        const int64_t wt_value = wt_axis_int(run, #field, wt_values, WT_COUNT_(wt_values));        \
        p->field = (__typeof__(p->field))wt_value;                                                 \
        if ((int64_t)p->field != wt_value) {                                                       \
            wt_fail(run, "%s=%lld does not fit its field", #field, (long long)wt_value);           \
        }                                                                                          \
    } while (0)

#define WT_AXIS_REAL(field, ...)                                                                   \
    do {                                                                                           \
        const double wt_values[] = {__VA_ARGS__};                                                  \
        const double wt_value = wt_axis_real(run, #field, wt_values, WT_COUNT_(wt_values));        \
        p->field = (__typeof__(p->field))wt_value;                                                 \
    } while (0)

#define WT_AXIS_TEXT(field, ...)                                                                   \
    do {                                                                                           \
        const char *const wt_values[] = {__VA_ARGS__};                                             \
        p->field = wt_axis_text(run, #field, wt_values, WT_COUNT_(wt_values));                     \
    } while (0)

/* Buffers of `count` elements, typed by the field. The harness allocates them and sets p->field. */
#define WT_INPUT(field, count) WT_BUFFER(field, WT_ROLE_INPUT, WT_TYPE_OF_(p->field), count)
#define WT_OUTPUT(field, count) WT_BUFFER(field, WT_ROLE_OUTPUT, WT_TYPE_OF_(p->field), count)
#define WT_INOUT(field, count) WT_BUFFER(field, WT_ROLE_INOUT, WT_TYPE_OF_(p->field), count)

/* Working memory of any element type. When a call starts it is garbage, or what WT_CONVERT wrote.
 */
#define WT_SCRATCH(field, count) wt_scratch(run, #field, &p->field, sizeof *p->field, count)

/* The general form, for a field that points to structs or vectors: `count` scalars of `type`. */
#define WT_BUFFER(field, role, type, count) wt_buffer(run, #field, &p->field, role, type, count)

/* The bytes that one call must read and write, and the floating-point operations it must do. */
#define WT_WORK(bytes, flops) wt_work(run, (double)(bytes), (double)(flops))

/* What those operations are, which picks the roofline's ceiling: "fp32" unless said, "fp64", "int",
 * or for tensor cores "tf32", "fp16", "bf16" or "fp8". A variant's WT_CONFIGURE may say another. */
#define WT_ARITHMETIC(kind) wt_arithmetic(run, kind)

/* Random values of an input lie in [low, high). Default: [-1, 1), or [0, 100) for integers. */
#define WT_RANGE(field, low, high) wt_range(run, #field, (double)(low), (double)(high))

/* An element passes when |got - want| <= relative * |want| + absolute. */
#define WT_TOLERANCE(field, relative, absolute) wt_tolerance(run, #field, relative, absolute)

/* Only the first p->length_field[0] elements of an output count. The length is an output too. */
#define WT_LENGTH(field, length_field) wt_length(run, #field, #length_field)

/* An output's elements may come in any order. */
#define WT_UNORDERED(field) wt_unordered(run, #field)

/* A case that is checked and never timed. `params` is like "n=0,dim=3"; other axes take their
 * first value. */
#define WT_CHECK_CASE(label, params) wt_check_case(run, label, params)

/* ---- Right answers, computed on the host --------------------------------------------------- */

/* Fills the outputs from the inputs. */
#define WT_REFERENCE(name) WT_HOOK_(WT_HOOK_REFERENCE, name, "", wt_##name##_reference)

/* Optional. Rewrites inputs after their random fill; casting away their const is safe here. */
#define WT_GENERATOR(name) WT_HOOK_(WT_HOOK_GENERATOR, name, "", wt_##name##_generator)

/* Optional. Judges one output in place of the built-in check: `p` holds the variant's outputs,
 * `want` the reference's. Call wt_fail to reject. */
#define WT_COMPARER(name, field) WT_COMPARER_(name, #field, wt_##name##_comparer_##field)

/* ---- Variants ------------------------------------------------------------------------------ */

/* The timed code. For a GPU variant the buffers are device memory. */
#define WT_CPU_VARIANT(name, variant)                                                              \
    WT_HOOK_(WT_HOOK_CPU_VARIANT, name, #variant, wt_##name##_variant_##variant)
#define WT_GPU_VARIANT(name, variant)                                                              \
    WT_HOOK_(WT_HOOK_GPU_VARIANT, name, #variant, wt_##name##_variant_##variant)

/* Optional. Declares axes and scratch that only this variant has. Must not call CUDA. */
#define WT_CONFIGURE(name, variant)                                                                \
    WT_HOOK_(WT_HOOK_CONFIGURE, name, #variant, wt_##name##_configure_##variant)

/* In WT_CONFIGURE: an axis that is a macro, which the file defines under #ifndef. A run takes the
 * macro as it is, and `warptrend tune` builds the file again with each value. */
#define WT_AXIS_CONSTANT(macro, ...)                                                               \
    do {                                                                                           \
        const int64_t wt_values[] = {__VA_ARGS__};                                                 \
        wt_axis_constant(run, #macro, macro, wt_values, WT_COUNT_(wt_values));                     \
    } while (0)

/* In WT_CONFIGURE, after the axes: rules out the values for which the condition is false. It is
 * asked before they are built, so it names a constant as WT_VALUE(MACRO). */
#define WT_CONSTRAINT(condition) wt_constraint(run, condition, #condition)
#define WT_VALUE(macro) wt_constant_value(run, #macro)

/* Optional and untimed, once for each case. Buffers have their addresses, but no values yet. */
#define WT_SETUP(name, variant) WT_HOOK_(WT_HOOK_SETUP, name, #variant, wt_##name##_setup_##variant)
#define WT_TEARDOWN(name, variant)                                                                 \
    WT_HOOK_(WT_HOOK_TEARDOWN, name, #variant, wt_##name##_teardown_##variant)

/* Optional. Puts the inputs into this variant's own layout, in its scratch. It runs whenever the
 * inputs are new, and is timed apart. */
#define WT_CONVERT(name, variant)                                                                  \
    WT_HOOK_(WT_HOOK_CONVERT, name, #variant, wt_##name##_convert_##variant)

/* In WT_CONFIGURE of a generic variant: names its hand-written twin, for the study. */
#define WT_TWIN(variant) wt_twin(run, #variant)

/* In WT_CONFIGURE of a GPU variant: how many GPUs it takes. The counts become its axis `gpus`. */
#define WT_GPUS(...)                                                                               \
    do {                                                                                           \
        const int64_t wt_values[] = {__VA_ARGS__};                                                 \
        wt_gpus(run, wt_values, WT_COUNT_(wt_values));                                             \
    } while (0)

enum { WT_MAX_GPUS = 8 };

/* After WT_GPUS: scratch on one of them, as in WT_SCRATCH_ON(i, parts[i], n). Every other buffer
 * is on GPU 0. */
#define WT_SCRATCH_ON(gpu, field, count)                                                           \
    wt_scratch_on(run, gpu, #field, &p->field, sizeof *p->field, count)

/* ---- The harness, as seen from those functions --------------------------------------------- */

/* Allocated by the harness; later versions add fields at the end. */
typedef struct wt_run {
    struct CUstream_st *stream; /* a cudaStream_t; NULL on the CPU */
    void *state;                /* the variant's own, kept from set-up to teardown */
    const void *expected;       /* what a comparer calls `want` */
    int gpus;                   /* 1 unless WT_GPUS says more; CUDA numbers them from 0 */
    struct CUstream_st *streams[WT_MAX_GPUS]; /* one for each; the first is `stream` */
} wt_run;

#define WT_PRINTF_ __attribute__((format(printf, 2, 3)))

/* Each records a reason and returns; the first one recorded stands. */
void wt_skip(wt_run *run, const char *format, ...) WT_PRINTF_;
void wt_fail(wt_run *run, const char *format, ...) WT_PRINTF_;

/* Whether this is the check-only case with that label. */
bool wt_is_case(const wt_run *run, const char *label);

/* The seeded generator: 64 bits, or a number in [0, 1). */
uint64_t wt_random(wt_run *run);
double wt_uniform(wt_run *run);

/* Blocks that cover `items`: at least 1, so that an empty case launches. Past CUDA's limit it is
 * 0, so that the launch fails instead of covering a part. */
WT_INLINE unsigned wt_blocks(int64_t items, int64_t per_block)
{
    if (per_block < 1) {
        return 0;
    }
    const int64_t blocks = items < 1 ? 1 : (items - 1) / per_block + 1;
    return blocks > INT32_MAX ? 0 : (unsigned)blocks;
}

#ifdef __CUDACC__
/* This thread's index in a one-dimensional grid, and the number of threads in it. */
static inline __device__ int64_t wt_thread()
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

static inline __device__ int64_t wt_threads()
{
    return (int64_t)gridDim.x * blockDim.x;
}

/* Whether a CUDA call succeeded. If not, the variant fails with CUDA's words. */
static inline bool wt_cuda_ok(wt_run *run, cudaError_t status)
{
    if (status != cudaSuccess) {
        wt_fail(run, "%s", cudaGetErrorString(status));
    }
    return status == cudaSuccess;
}
#endif

WT_INLINE int64_t wt_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* ---- 16-bit floats for C. CUDA code may use __half and __nv_bfloat16 instead. -------------- */

typedef struct wt_f16 {
    uint16_t bits;
} wt_f16;

typedef struct wt_bf16 {
    uint16_t bits;
} wt_bf16;

WT_INLINE float wt_bf16_to_float(wt_bf16 value)
{
    const uint32_t bits = (uint32_t)value.bits << 16;
    float result;
    memcpy(&result, &bits, sizeof result);
    return result;
}

/* Rounds to nearest, ties to even, as does wt_float_to_f16. */
WT_INLINE wt_bf16 wt_float_to_bf16(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
    const uint32_t rounded = is_nan ? bits | 0x00400000U : bits + 0x7fffU + ((bits >> 16) & 1U);
    const wt_bf16 result = {(uint16_t)(rounded >> 16)};
    return result;
}

WT_INLINE float wt_f16_to_float(wt_f16 value)
{
    const int exponent = (value.bits >> 10) & 0x1f;
    const int fraction = value.bits & 0x3ff;
    float magnitude;
    if (exponent == 0x1f) {
        magnitude = fraction ? NAN : INFINITY;
    } else if (exponent == 0) {
        magnitude = ldexpf((float)fraction, -24);
    } else {
        magnitude = ldexpf((float)(fraction | 0x400), exponent - 25);
    }
    return (value.bits & 0x8000) ? -magnitude : magnitude;
}

WT_INLINE wt_f16 wt_float_to_f16(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t magnitude = bits & 0x7fffffffU;
    uint32_t half;
    if (magnitude > 0x7f800000U) {
        half = 0x7e00U;
    } else if (magnitude >= 0x477ff000U) { /* 65520 and above round to infinity */
        half = 0x7c00U;
    } else if (magnitude < 0x38800000U) { /* below 2^-14: a multiple of 2^-24 */
        half = (uint32_t)rintf(ldexpf(fabsf(value), 24));
    } else {
        half = (magnitude - 0x38000000U + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
    }
    const wt_f16 result = {(uint16_t)(((bits >> 16) & 0x8000U) | half)};
    return result;
}

/* ---- What the macros expand to: the ABI. Values are only ever added. ----------------------- */

typedef enum wt_type {
    WT_I8,
    WT_U8,
    WT_I16,
    WT_U16,
    WT_I32,
    WT_U32,
    WT_I64,
    WT_U64,
    WT_F16,
    WT_BF16,
    WT_F32,
    WT_F64,
    WT_BOOL,
    WT_F8_E4M3, /* with no infinities */
    WT_F8_E5M2
} wt_type;

typedef enum wt_role { WT_ROLE_INPUT, WT_ROLE_OUTPUT, WT_ROLE_INOUT, WT_ROLE_SCRATCH } wt_role;

typedef enum wt_hook_kind {
    WT_HOOK_BENCHMARK,
    WT_HOOK_REFERENCE,
    WT_HOOK_GENERATOR,
    WT_HOOK_COMPARER,
    WT_HOOK_CPU_VARIANT,
    WT_HOOK_GPU_VARIANT,
    WT_HOOK_CONFIGURE,
    WT_HOOK_SETUP,
    WT_HOOK_TEARDOWN,
    WT_HOOK_CONVERT
} wt_hook_kind;

typedef struct wt_hook {
    uint32_t abi_version;
    wt_hook_kind kind;
    const char *benchmark;
    const char *name; /* of the variant, or of a comparer's output */
    size_t args_size;
    void (*call)(void *args, wt_run *run);
} wt_hook;

void wt_register(const wt_hook *hook);
int64_t wt_axis_int(wt_run *run, const char *name, const int64_t *values, size_t count);
double wt_axis_real(wt_run *run, const char *name, const double *values, size_t count);
const char *wt_axis_text(wt_run *run, const char *name, const char *const *values, size_t count);
void wt_axis_constant(wt_run *run, const char *name, int64_t built, const int64_t *values,
                      size_t count);
int64_t wt_constant_value(wt_run *run, const char *name);
void wt_constraint(wt_run *run, bool holds, const char *text);
void wt_buffer(wt_run *run, const char *name, void *field, wt_role role, wt_type type,
               int64_t count);
void wt_scratch(wt_run *run, const char *name, void *field, size_t element_size, int64_t count);
void wt_work(wt_run *run, double bytes, double flops);
void wt_arithmetic(wt_run *run, const char *kind);
void wt_range(wt_run *run, const char *name, double low, double high);
void wt_tolerance(wt_run *run, const char *name, double relative, double absolute);
void wt_length(wt_run *run, const char *name, const char *length_name);
void wt_unordered(wt_run *run, const char *name);
void wt_check_case(wt_run *run, const char *label, const char *params);
void wt_twin(wt_run *run, const char *variant);
void wt_gpus(wt_run *run, const int64_t *counts, size_t count);
void wt_scratch_on(wt_run *run, int gpu, const char *name, void *field, size_t element_size,
                   int64_t count);

#ifdef __cplusplus
}
#endif

#define WT_COUNT_(array) (sizeof(array) / sizeof((array)[0]))
#define WT_UNUSED_ __attribute__((unused))

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are type names */
#define WT_REGISTER_(kind, name, label, id)                                                        \
    __attribute__((constructor)) static void id##_register(void)                                   \
    {                                                                                              \
        static const wt_hook hook = {WT_ABI_VERSION,      kind,     #name, label,                  \
                                     sizeof(struct name), id##_call};                              \
        wt_register(&hook);                                                                        \
    }

#define WT_HOOK_(kind, name, label, id)                                                            \
    static void id(struct name *p, wt_run *run);                                                   \
    static void id##_call(void *args, wt_run *run)                                                 \
    {                                                                                              \
        id((struct name *)args, run);                                                              \
    }                                                                                              \
    WT_REGISTER_(kind, name, label, id)                                                            \
    static void id(struct name *p WT_UNUSED_, wt_run *run WT_UNUSED_)

#define WT_COMPARER_(name, label, id)                                                              \
    static void id(const struct name *p, const struct name *want, wt_run *run);                    \
    static void id##_call(void *args, wt_run *run)                                                 \
    {                                                                                              \
        id((const struct name *)args, (const struct name *)run->expected, run);                    \
    }                                                                                              \
    WT_REGISTER_(WT_HOOK_COMPARER, name, label, id)                                                \
    static void id(const struct name *p WT_UNUSED_, const struct name *want WT_UNUSED_,            \
                   wt_run *run WT_UNUSED_)

/* clang-format off */
#define WT_SCALARS_(X)                                                                             \
    X(char, (char)-1 < 0 ? WT_I8 : WT_U8)                                                          \
    X(bool, WT_BOOL)                                                                               \
    X(signed char, WT_I8)                                                                          \
    X(unsigned char, WT_U8)                                                                        \
    X(short, WT_I16)                                                                               \
    X(unsigned short, WT_U16)                                                                      \
    X(int, WT_I32)                                                                                 \
    X(unsigned, WT_U32)                                                                            \
    X(long, WT_I64)                                                                                \
    X(unsigned long, WT_U64)                                                                       \
    X(long long, WT_I64)                                                                           \
    X(unsigned long long, WT_U64)                                                                  \
    X(wt_f16, WT_F16)                                                                              \
    X(wt_bf16, WT_BF16)                                                                            \
    X(float, WT_F32)                                                                               \
    X(double, WT_F64)

#ifdef __cplusplus
struct __half;        /* NOLINT(bugprone-reserved-identifier): CUDA's names */
struct __nv_bfloat16; /* NOLINT(bugprone-reserved-identifier) */
#define WT_OVERLOAD_(scalar, type) inline wt_type wt_type_of(const scalar *) { return type; }
WT_SCALARS_(WT_OVERLOAD_)
WT_OVERLOAD_(__half, WT_F16)
WT_OVERLOAD_(__nv_bfloat16, WT_BF16)
#define WT_TYPE_OF_(pointer) wt_type_of(pointer)
#else
#define WT_ASSOCIATION_(scalar, type) , scalar: type
#define WT_TYPE_OF_(pointer) _Generic(*(pointer) WT_SCALARS_(WT_ASSOCIATION_))
#endif
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
