/*
 * sum: the total of n floats. One addition for every four bytes, so memory should be the limit.
 *
 *   CPU  loop         one accumulator; each addition waits for the last
 *        simd         many accumulators, which the compiler keeps in vector registers
 *        threads      every core takes chunks: one alone cannot keep memory busy
 *   GPU  tree         an element for each thread, and a tree in shared memory
 *        shuffle      the tree runs in registers, with one barrier in place of nine
 *        grid_stride  many elements for each thread, so the tree is paid for rarely
 *        vector       16-byte loads, four of them in flight in each thread
 *        cub          the library's answer
 */
// warptrend: sources = sum.cu sum_cub.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "sum.h"

#include <float.h>

/* With no negative terms, each addition that a term passes through adds at most FLT_EPSILON / 2 to
 * the relative error. At the sizes below no variant here makes this many in single precision; one
 * that adds everything to a single float does, and is off by half at the largest size. */
enum { LONGEST_CHAIN = 512 };

WT_BENCHMARK(sum)
{
    WT_AXIS(n, 1 << 14, 1 << 20, 1 << 26);
    WT_INPUT(x, p->n);
    WT_OUTPUT(total, 1);
    WT_WORK(sizeof(float) * p->n, p->n);
    WT_ARITHMETIC("fp32");

    /* Far enough from zero that one lost element fails the odd cases. */
    WT_RANGE(x, 0.5, 1.5);
    WT_TOLERANCE(total, LONGEST_CHAIN * (FLT_EPSILON / 2.0), 0);

    WT_CHECK_CASE("empty", "n=0");
    WT_CHECK_CASE("one", "n=1");
    WT_CHECK_CASE("odd", "n=255");
    WT_CHECK_CASE("odd, several blocks", "n=12291");
    WT_CHECK_CASE("huge ends", "n=70001");
    WT_CHECK_CASE("tiny", "n=1001");
    WT_CHECK_CASE("infinite", "n=1001");
}

WT_GENERATOR(sum)
{
    float *x = (float *)p->x;
    if (wt_is_case(run, "huge ends")) {
        x[0] = FLT_MAX / 4;
        x[p->n - 1] = FLT_MAX / 2;
    } else if (wt_is_case(run, "tiny")) {
        for (int64_t i = 0; i < p->n; i++) {
            x[i] *= 2 * FLT_MIN;
        }
    } else if (wt_is_case(run, "infinite")) {
        x[p->n / 2] = INFINITY;
    }
}

static float sum_in_order(const float *x, int64_t n)
{
    double total = 0;
    for (int64_t i = 0; i < n; i++) {
        total += x[i];
    }
    return (float)total;
}

WT_REFERENCE(sum)
{
    *p->total = sum_in_order(p->x, p->n);
}

WT_CPU_VARIANT(sum, loop)
{
    *p->total = sum_in_order(p->x, p->n);
}

/* 64 lanes are 8 AVX or 16 NEON registers: enough additions in flight to hide their latency. */
enum { LANES = 64 };

/* The processor prefetches along each stream of addresses, so reading the array's four quarters at
 * once keeps more loads in flight. Chunks keep each lane's chain of additions short. */
enum { STREAMS = 4, LANES_OF_STREAM = LANES / STREAMS, CHUNK = LANES_OF_STREAM * 256 };

/* The compiler may not reorder additions, but it may do independent ones at once. */
static float sum_chunk(const float *x, int64_t quarter, int64_t first)
{
    float lanes[LANES] = {0};
    const int64_t end = wt_min(first + CHUNK, quarter);
    for (int64_t i = first; i < end; i += LANES_OF_STREAM) {
        for (int stream = 0; stream < STREAMS; stream++) {
#pragma omp simd
            for (int lane = 0; lane < LANES_OF_STREAM; lane++) {
                lanes[stream * LANES_OF_STREAM + lane] += x[stream * quarter + i + lane];
            }
        }
    }
    return sum_in_order(lanes, LANES);
}

WT_CPU_VARIANT(sum, simd)
{
    const int64_t quarter = p->n / LANES * LANES_OF_STREAM;
    double total = sum_in_order(p->x + STREAMS * quarter, p->n % LANES);
    for (int64_t first = 0; first < quarter; first += CHUNK) {
        total += sum_chunk(p->x, quarter, first);
    }
    *p->total = (float)total;
}

WT_CPU_VARIANT(sum, threads)
{
    const int64_t quarter = p->n / LANES * LANES_OF_STREAM;
    double total = sum_in_order(p->x + STREAMS * quarter, p->n % LANES);
#pragma omp parallel for reduction(+ : total) if (quarter > CHUNK)
    for (int64_t first = 0; first < quarter; first += CHUNK) {
        total += sum_chunk(p->x, quarter, first);
    }
    *p->total = (float)total;
}
