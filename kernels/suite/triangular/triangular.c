/*
 * triangular: the distance between each pair of n numbers, stored as a packed triangle.
 *
 *   CPU  guarded          a square of iterations, half of which do nothing
 *        bounded          the inner loop stops at the diagonal, and vectorises
 *        bounded_threads  rows are dealt out in turn, since they grow
 *   GPU  square           a square of threads, half of which leave at once
 *        pairs            a thread for each pair, which costs it a square root to find
 *        folded           a short row and a long one share a row of threads: no waste, no root
 */
// warptrend: sources = triangular.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "triangular.h"

WT_BENCHMARK(triangular)
{
    WT_AXIS(n, 128, 1024, 4096);
    if (p->n < 1 || p->n > UINT16_MAX) {
        wt_fail(run, "n must be from 1 to %d, a grid's greatest height", UINT16_MAX);
        return;
    }
    WT_INPUT(x, p->n);
    WT_OUTPUT(gaps, pairs_before(p->n));
    WT_TOLERANCE(gaps, 0, 0);
    WT_WORK(4 * (p->n + pairs_before(p->n)), pairs_before(p->n));
    WT_ARITHMETIC("fp32");

    WT_CHECK_CASE("no pair", "n=1");
    WT_CHECK_CASE("one pair", "n=2");
    WT_CHECK_CASE("odd", "n=67");
    WT_CHECK_CASE("even", "n=130");
}

WT_REFERENCE(triangular)
{
    float *gap = p->gaps;
    for (int32_t i = 0; i < p->n; i++) {
        for (int32_t j = 0; j < i; j++) {
            *gap++ = fabsf(p->x[i] - p->x[j]);
        }
    }
}

WT_CPU_VARIANT(triangular, guarded)
{
    for (int64_t cell = 0, i = 0, j = 0; cell < (int64_t)p->n * p->n; cell++) {
        if (j < i) {
            store_gap(p, i, j);
        }
        if (++j == p->n) {
            j = 0;
            i++;
        }
    }
}

static void store_row(const struct triangular *p, int64_t i)
{
#pragma omp simd
    for (int64_t j = 0; j < i; j++) {
        store_gap(p, i, j);
    }
}

WT_CPU_VARIANT(triangular, bounded)
{
    for (int32_t i = 0; i < p->n; i++) {
        store_row(p, i);
    }
}

WT_CPU_VARIANT(triangular, bounded_threads)
{
#pragma omp parallel for schedule(static, 16)
    for (int32_t i = 0; i < p->n; i++) {
        store_row(p, i);
    }
}
