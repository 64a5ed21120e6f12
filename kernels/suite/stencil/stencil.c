/*
 * stencil: a chain of three loops, each of which smooths the one before over three points.
 *
 *   CPU  unfused        three sweeps over memory
 *        fused          one sweep, which computes intermediate values again for each neighbour
 *        tiled          the three loops on one tile at a time, in the L1 cache
 *        tiled_threads  every core takes tiles
 *   GPU  launches       a kernel for each loop
 *        one_kernel     fused, as above
 *        shared_tile    tiled, in shared memory
 *        register_tile  a tile of four in each thread: 16-byte accesses, and no barrier
 */
// warptrend: sources = stencil.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "stencil.h"

#include <float.h>

WT_BENCHMARK(stencil)
{
    WT_AXIS(n, 1 << 14, 1 << 20, 1 << 25);
    WT_INPUT(x, p->n + PADDING);
    WT_RANGE(x, 0.5, 1.5);
    WT_OUTPUT(y, p->n);
    WT_TOLERANCE(y, (PASSES + 1) * FLT_EPSILON, 0);
    WT_WORK(8 * p->n, p->n * PASSES * 4);
    WT_ARITHMETIC("fp32");

    WT_CHECK_CASE("empty", "n=0");
    WT_CHECK_CASE("shorter than the halo", "n=3");
    WT_CHECK_CASE("odd", "n=2053");
}

WT_REFERENCE(stencil)
{
    static const double binomials[HALO + 1] = {1, 6, 15, 20, 15, 6, 1};
    for (int64_t i = 0; i < p->n; i++) {
        double total = 0;
        for (int k = 0; k <= HALO; k++) {
            total += binomials[k] * p->x[i + k];
        }
        p->y[i] = (float)(total / 64);
    }
}

static void sweep(const float *restrict from, int64_t count, float *restrict to)
{
    for (int64_t i = 0; i < count; i++) {
        to[i] = smooth_once(from + i);
    }
}

static void sweep_thrice(const float *x, int64_t count, float *once, float *twice, float *y)
{
    sweep(x, count + 4, once);
    sweep(once, count + 2, twice);
    sweep(twice, count, y);
}

WT_CONFIGURE(stencil, unfused)
{
    declare_intermediates(p, run);
}

WT_CPU_VARIANT(stencil, unfused)
{
    sweep_thrice(p->x, p->n, p->once, p->twice, p->y);
}

WT_CPU_VARIANT(stencil, fused)
{
    const struct stencil a = *p;
#pragma omp simd
    for (int64_t i = 0; i < a.n; i++) {
        a.y[i] = smooth_thrice(a.x + i);
    }
}

enum { TILE = 256 };

static void do_tile(const struct stencil *p, int64_t first)
{
    float once[TILE + HALO] = {0};
    float twice[TILE + HALO] = {0};
    sweep_thrice(p->x + first, wt_min(p->n - first, TILE), once, twice, p->y + first);
}

WT_CPU_VARIANT(stencil, tiled)
{
    for (int64_t first = 0; first < p->n; first += TILE) {
        do_tile(p, first);
    }
}

WT_CPU_VARIANT(stencil, tiled_threads)
{
#pragma omp parallel for
    for (int64_t first = 0; first < p->n; first += TILE) {
        do_tile(p, first);
    }
}
