/*
 * gemm: the product C = A B^T of n by n matrices, as in a linear layer, by the precision of A and
 * B. Sums and C are fp32, or fp64 for fp64.
 *
 *   CPU  naive           a dot product for each element, so all of B passes by for each row
 *        tiled           a tile of B stays in the cache while the rows of A pass by
 *        packed          B is laid out in panels, and a block of C stays in vector registers
 *        packed_threads  every core takes tiles of C
 *   GPU  naive_thread    a thread for each element
 *        shared_tiles    a block loads each tile once, into shared memory
 *        register_tiles  a thread sums 8 by 8 elements, and so loads once for four multiply-adds
 *        mma             tensor cores, fed by a ring of asynchronous copies
 *        wgmma           Hopper's: one thread copies whole tiles, and the rest only multiply
 *        cublas          the library's answer
 */
// warptrend: sources = gemm_cpu.cpp gemm.cu gemm_mma.cu gemm_wgmma.cu gemm_cublas.cu
// warptrend: gpulibraries = cublas
// warptrend: nvccflags = -arch=specific
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "gemm.h"

#include <float.h>
#include <stdlib.h>

static const struct {
    const char *name;
    wt_type type;
    int size;
} formats[] = {
    [GEMM_FP64] = {"fp64", WT_F64, 8},  [GEMM_FP32] = {"fp32", WT_F32, 4},
    [GEMM_TF32] = {"tf32", WT_F32, 4},  [GEMM_FP16] = {"fp16", WT_F16, 2},
    [GEMM_BF16] = {"bf16", WT_BF16, 2},
};

static void choose_shape(struct gemm *p, const wt_run *run)
{
    while (strcmp(formats[p->format].name, p->precision) != 0) {
        p->format++;
    }
    p->size = formats[p->format].size;
    p->rows = p->columns = p->depth = p->n;
    if (wt_is_case(run, "past every tile")) {
        p->rows = 131;
        p->columns = 258;
    } else if (wt_is_case(run, "wide")) {
        p->rows = 3;
        p->columns = 531;
    } else if (wt_is_case(run, "tall")) {
        p->rows = 2179;
        p->columns = 3;
    }
    p->stride = (p->depth + 7) / 8 * 8;
}

/*
 * A product of two inputs has a deviation of 1/3, so no partial sum of k passes 8/3 sqrt(k).
 * Rounding to nearest errs either way, and k such errors add up like sqrt(k) of them. Tensor cores
 * truncate, as often as every fourth product, and those errors all point the same way.
 *
 * At k = 4096 that allows 0.002 in fp32 and 0.02 on tensor cores. One lost product is typically
 * 0.2, and tf32 in place of fp32 costs 0.006.
 */
static double rounding_error(const struct gemm *p)
{
    const double k = (double)p->depth;
    const double step = (p->format == GEMM_FP64 ? DBL_EPSILON : FLT_EPSILON) * 8 / 3 * sqrt(k);
    return step * (1.5 * sqrt(k) + (is_for_tensor_cores(p) ? k / 4 : 0));
}

enum { LARGEST = 1 << 15 }; /* past which rounding could hide a lost tile */

WT_BENCHMARK(gemm)
{
    WT_AXIS_TEXT(precision, "fp64", "fp32", "tf32", "fp16", "bf16");
    WT_AXIS(n, 1024);
    if (p->n < 0) {
        wt_fail(run, "n must be at least 0");
        return;
    }
    if (p->n > LARGEST) {
        return; /* The generator skips it. A skip here would drop the case without a word. */
    }
    choose_shape(p, run);
    const bool is_double = p->format == GEMM_FP64;
    WT_BUFFER(a, WT_ROLE_INPUT, formats[p->format].type, p->rows * p->stride);
    WT_BUFFER(b, WT_ROLE_INPUT, formats[p->format].type, p->columns * p->stride);
    WT_BUFFER(c, WT_ROLE_OUTPUT, is_double ? WT_F64 : WT_F32, p->rows * p->columns);
    WT_TOLERANCE(c, 0, rounding_error(p));
    WT_WORK(p->size * (p->rows + p->columns) * p->depth +
                (is_double ? 8 : 4) * p->rows * p->columns,
            2 * p->rows * p->columns * p->depth);
    WT_ARITHMETIC(scalar_arithmetic(p));

    WT_CHECK_CASE("empty", "precision=bf16,n=0");
    WT_CHECK_CASE("wide", "precision=fp64,n=259");
    WT_CHECK_CASE("odd", "precision=fp32,n=67");
    WT_CHECK_CASE("odd in tf32", "precision=tf32,n=37");
    WT_CHECK_CASE("tall", "precision=fp16,n=5");
    WT_CHECK_CASE("past every tile", "precision=bf16,n=267");
}

/*
 * A plain reference would take minutes at n = 4096. So in a large A, each column after the first
 * few is one of those or its negative, and the reference needs only that many products for an
 * element. B stays random, so a lost or misplaced term still shows. A variant must not rely on
 * this, and the check cases have no such pattern.
 */
static int64_t free_columns(const struct gemm *p)
{
    enum { LARGEST_PLAIN = 320, FEW = 16 };
    return p->depth <= LARGEST_PLAIN ? p->depth : FEW;
}

struct source {
    int64_t column;
    bool is_negated;
};

static struct source source_of(int64_t column, int64_t free_count)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    const uint64_t spread = (uint64_t)column * golden;
    const uint64_t hash = (spread ^ spread >> 32) * golden;
    if (column < free_count) {
        return (struct source){column, false};
    }
    return (struct source){(int64_t)((hash >> 32 & 0xffff) * free_count >> 16), hash >> 63};
}

/* So that tensor cores lose nothing, whether they round their inputs or cut them. */
static void cut_to_tf32(const void *matrix, int64_t count)
{
    float *values = (float *)matrix;
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        bits &= 0xffffe000;
        memcpy(&values[i], &bits, sizeof bits);
    }
}

WT_GENERATOR(gemm)
{
    if (p->n > LARGEST) {
        wt_skip(run, "n is the side of a matrix, and can be at most %d", LARGEST);
        return;
    }
    if (p->format == GEMM_TF32) {
        cut_to_tf32(p->a, p->rows * p->stride);
        cut_to_tf32(p->b, p->columns * p->stride);
    }
    const int64_t free_count = free_columns(p);
    const int64_t size = p->size;
    for (int64_t i = 0; i < p->rows; i++) {
        uint8_t *row = (uint8_t *)p->a + i * p->stride * size;
        for (int64_t k = free_count; k < p->depth; k++) {
            const struct source source = source_of(k, free_count);
            memcpy(row + k * size, row + source.column * size, size);
            row[(k + 1) * size - 1] ^= source.is_negated << 7; /* the sign is in the last byte */
        }
    }
}

static double element(const struct gemm *p, const void *matrix, int64_t row, int64_t k)
{
    const int64_t i = row * p->stride + k;
    switch (p->format) {
    case GEMM_FP64:
        return ((const double *)matrix)[i];
    case GEMM_FP16:
        return finite_f16_to_float(((const wt_f16 *)matrix)[i]);
    case GEMM_BF16:
        return wt_bf16_to_float(((const wt_bf16 *)matrix)[i]);
    default:
        return ((const float *)matrix)[i];
    }
}

/* For each free column of A, the sum of the columns of B that meet it or a copy of it. */
static void fold_b(const struct gemm *p, double *folded)
{
    const int64_t free_count = free_columns(p);
    for (int64_t j = 0; j < p->columns; j++) {
        for (int64_t k = 0; k < p->depth; k++) {
            const struct source source = source_of(k, free_count);
            folded[source.column * p->columns + j] +=
                (1 - 2 * source.is_negated) * element(p, p->b, j, k);
        }
    }
}

static void write_row(const struct gemm *p, int64_t i, const double *folded, double *restrict sums)
{
    memset(sums, 0, p->columns * sizeof *sums);
    for (int64_t k = 0; k < free_columns(p); k++) {
        const double factor = element(p, p->a, i, k);
        for (int64_t j = 0; j < p->columns; j++) {
            sums[j] += factor * folded[k * p->columns + j];
        }
    }
    for (int64_t j = 0; j < p->columns; j++) {
        if (p->format == GEMM_FP64) {
            ((double *)p->c)[i * p->columns + j] = sums[j];
        } else {
            ((float *)p->c)[i * p->columns + j] = (float)sums[j];
        }
    }
}

WT_REFERENCE(gemm)
{
    double *folded = calloc(free_columns(p) * p->columns + 1, sizeof *folded);
    double *sums = calloc(p->columns + 1, sizeof *sums);
    if (folded && sums) {
        fold_b(p, folded);
        for (int64_t i = 0; i < p->rows; i++) {
            write_row(p, i, folded, sums);
        }
    } else {
        wt_fail(run, "the reference is out of memory");
    }
    free(folded);
    free(sums);
}

/* The lower rungs would only repeat their times for fp32. */
static void configure_one_thread(const struct gemm *p, wt_run *run, int64_t largest)
{
    if (is_for_tensor_cores(p)) {
        wt_skip(run, "on the CPU, only packed_threads takes %s", p->precision);
    }
    skip_past(p, run, largest);
}

WT_CONFIGURE(gemm, naive)
{
    configure_one_thread(p, run, 1024);
}

WT_CPU_VARIANT(gemm, naive)
{
    gemm_by_dot_products(p, p->columns);
}

WT_CONFIGURE(gemm, tiled)
{
    configure_one_thread(p, run, 2048);
}

WT_CPU_VARIANT(gemm, tiled)
{
    gemm_by_dot_products(p, 32);
}

WT_CONFIGURE(gemm, packed)
{
    configure_one_thread(p, run, 4096);
    WT_SCRATCH(packed, gemm_packed_bytes(p));
}

WT_CPU_VARIANT(gemm, packed)
{
    gemm_by_panels(p, false);
}

WT_CONFIGURE(gemm, packed_threads)
{
    skip_past(p, run, 8192);
    WT_SCRATCH(packed, gemm_packed_bytes(p));
}

WT_CPU_VARIANT(gemm, packed_threads)
{
    gemm_by_panels(p, true);
}
