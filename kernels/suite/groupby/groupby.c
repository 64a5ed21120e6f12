/*
 * groupby: the sum of the values of each key. Few keys make threads collide, and many miss caches.
 *
 *   CPU  loop           one table
 *        threads        private tables, added up with vector instructions at the end
 *   GPU  global_atomic  an atomic addition in global memory for each row
 *        shared_atomic  each block sums the first 4,096 keys in shared memory
 */
// warptrend: sources = groupby.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "groupby.h"

WT_BENCHMARK(groupby)
{
    WT_AXIS(n, 1 << 16, 1 << 23);
    WT_AXIS(groups, 16, 1024, 1 << 18);
    WT_INPUT(keys, p->n);
    WT_RANGE(keys, 0, p->groups);
    WT_INPUT(values, p->n);
    WT_OUTPUT(sums, p->groups);
    WT_WORK(8 * p->n + sizeof(total) * p->groups, p->n);
    WT_ARITHMETIC("int");

    WT_CHECK_CASE("empty", "n=0");
    WT_CHECK_CASE("one key", "n=1001,groups=1");
    WT_CHECK_CASE("more keys than rows", "n=2003,groups=4999");
}

static void add_rows(const struct groupby *p, int64_t first, int64_t end, total *sums)
{
    memset(sums, 0, p->groups * sizeof *sums);
    for (int64_t i = first; i < end; i++) {
        sums[p->keys[i]] += p->values[i];
    }
}

WT_REFERENCE(groupby)
{
    add_rows(p, 0, p->n, p->sums);
}

WT_CPU_VARIANT(groupby, loop)
{
    add_rows(p, 0, p->n, p->sums);
}

enum { TABLES = 8, PADDING = 16 /* so that no two tables share a cache line */ };

WT_CONFIGURE(groupby, threads)
{
    WT_SCRATCH(tables, TABLES * ((int64_t)p->groups + PADDING));
}

WT_CPU_VARIANT(groupby, threads)
{
    const struct groupby a = *p;
    const int64_t pitch = (int64_t)a.groups + PADDING;
#pragma omp parallel
    {
#pragma omp for
        for (int t = 0; t < TABLES; t++) {
            add_rows(&a, a.n * t / TABLES, a.n * (t + 1) / TABLES, a.tables + t * pitch);
        }
#pragma omp for simd
        for (int32_t key = 0; key < a.groups; key++) {
            total sum = 0;
            for (int t = 0; t < TABLES; t++) {
                sum += a.tables[t * pitch + key];
            }
            a.sums[key] = sum;
        }
    }
}
