/*
 * filter_count: the counting half of filter. With nothing to write, memory should be the limit.
 *
 *   CPU  simd     narrow counters, which the compiler keeps in vector registers
 *        threads  every core takes chunks
 *   GPU  vote     a block's barrier counts for it
 *        vector   16-byte loads, many in each thread, and one atomic addition for each warp
 */
// warptrend: sources = filter_count.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "filter_count.h"

WT_BENCHMARK(filter_count)
{
    WT_AXIS(n, 1 << 14, 1 << 20, 1 << 26);
    WT_INPUT(x, p->n);
    WT_RANGE(x, -VALUE_RANGE / 8.0, VALUE_RANGE);
    WT_OUTPUT(count, 1);
    WT_WORK(sizeof *p->x * p->n, 0);

    WT_CHECK_CASE("empty", "n=0");
    WT_CHECK_CASE("at the limit", "n=20011");
}

WT_GENERATOR(filter_count)
{
    for (int64_t i = 0; wt_is_case(run, "at the limit") && i < p->n; i++) {
        ((int32_t *)p->x)[i] = LIMIT - (i % 3 != 1);
    }
}

WT_REFERENCE(filter_count)
{
    for (int64_t i = 0; i < p->n; i++) {
        *p->count += p->x[i] < LIMIT;
    }
}

enum { CHUNK = 1 << 12 };

/* Reading the array's four quarters at once keeps more loads in flight than reading one place. */
static uint32_t count_chunk(const int32_t *x, int64_t quarter, int64_t first)
{
    const int64_t end = wt_min(first + CHUNK, quarter);
    uint32_t count = 0;
    for (int64_t i = first; i < end; i++) {
        count += (x[i] < LIMIT) + (x[quarter + i] < LIMIT) + (x[2 * quarter + i] < LIMIT) +
                 (x[3 * quarter + i] < LIMIT);
    }
    return count;
}

static uint32_t count_rest(const int32_t *x, int64_t n)
{
    uint32_t count = 0;
    for (int64_t i = n - n % 4; i < n; i++) {
        count += x[i] < LIMIT;
    }
    return count;
}

WT_CPU_VARIANT(filter_count, simd)
{
    const int64_t quarter = p->n / 4;
    *p->count = count_rest(p->x, p->n);
    for (int64_t first = 0; first < quarter; first += CHUNK) {
        *p->count += count_chunk(p->x, quarter, first);
    }
}

WT_CPU_VARIANT(filter_count, threads)
{
    const int64_t quarter = p->n / 4;
    unsigned long long count = count_rest(p->x, p->n);
#pragma omp parallel for reduction(+ : count) if (quarter > CHUNK)
    for (int64_t first = 0; first < quarter; first += CHUNK) {
        count += count_chunk(p->x, quarter, first);
    }
    *p->count = count;
}
