#ifndef GEMM_H
#define GEMM_H

#include "warptrend.h"

enum gemm_format { GEMM_FP64, GEMM_FP32, GEMM_TF32, GEMM_FP16, GEMM_BF16 };

struct gemm {
    const char *precision;
    int64_t n;
    enum gemm_format format;
    int64_t size;    /* of an element of A or B, in bytes */
    int64_t rows;    /* of A and C */
    int64_t columns; /* of C, and the rows of B */
    int64_t depth;   /* the elements in a row of A or B */
    int64_t stride;  /* from one such row to the next, so that each starts at 16 bytes */
    const void *a;
    const void *b;
    void *c; /* doubles for fp64, and otherwise floats */
    char *packed;
};

/* What a variant without tensor cores computes in. */
static inline const char *scalar_arithmetic(const struct gemm *p)
{
    return p->format == GEMM_FP64 ? "fp64" : "fp32";
}

static inline bool is_for_tensor_cores(const struct gemm *p)
{
    return p->format != GEMM_FP64 && p->format != GEMM_FP32;
}

static inline void skip_past(const struct gemm *p, wt_run *run, int64_t largest)
{
    if (p->n > largest) {
        wt_skip(run, "too slow past n=%lld", (long long)largest);
    }
}

/* Unlike wt_f16_to_float it has no branches, and so is right only for finite values. */
WT_INLINE float finite_f16_to_float(wt_f16 value)
{
    const uint32_t bits = (uint32_t)(value.bits & 0x8000) << 16 | (value.bits & 0x7fffU) << 13;
    float scaled;
    memcpy(&scaled, &bits, sizeof scaled);
    return scaled * 0x1p112F;
}

#ifdef __cplusplus

/* An element as the type that sums it. */
template <typename T> WT_INLINE T widen(T value)
{
    return value;
}

WT_INLINE float widen(wt_f16 value)
{
    return finite_f16_to_float(value);
}

WT_INLINE float widen(wt_bf16 value)
{
    return wt_bf16_to_float(value);
}

template <typename T> using sum_of = decltype(widen(T{}));

/* Calls `work` with a value of the type that A and B hold. */
template <typename Work> void with_element_type(const gemm *p, Work work)
{
    switch (p->format) {
    case GEMM_FP64:
        return work(double{});
    case GEMM_FP16:
        return work(wt_f16{});
    case GEMM_BF16:
        return work(wt_bf16{});
    default:
        return work(float{});
    }
}

extern "C" {
#endif

/* In gemm_cpu.cpp. */
void gemm_by_dot_products(const struct gemm *p, int64_t tile);
int64_t gemm_packed_bytes(const struct gemm *p);
void gemm_by_panels(const struct gemm *p, bool has_threads);

#ifdef __cplusplus
}
#endif

#endif
