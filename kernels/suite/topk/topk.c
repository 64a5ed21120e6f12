/*
 * topk: the 32 vectors of n that are nearest to a query: compute distances, then select.
 *
 *   CPU  staged          all distances go to memory, and a heap reads them back
 *        fused           a chunk's distances stay in the L1 cache
 *        fused_threads   a heap for each core, merged at the end
 *   GPU  staged_heap     a heap for each thread, which lives in local memory and diverges
 *        fused_heap      the same, with no distances in memory
 *        staged_bitonic  a warp holds the best 32, one a lane, and merges by shuffles
 *        fused_bitonic   both ideas
 */
// warptrend: sources = topk.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "topk.h"

WT_BENCHMARK(topk)
{
    WT_AXIS(n, 1 << 12, 1 << 17, 1 << 22);
    if (p->n > INT32_MAX) {
        wt_fail(run, "an index must fit in 31 bits");
        return;
    }
    WT_INPUT(query, DIM);
    WT_INPUT(columns, DIM * p->n);
    WT_RANGE(query, -1000, 1000);
    WT_RANGE(columns, -1000, 1000);
    WT_OUTPUT(nearest, K);
    WT_WORK(sizeof *p->columns * DIM * p->n, 3.0 * DIM * p->n);
    WT_ARITHMETIC("int");

    WT_CHECK_CASE("empty", "n=0");
    WT_CHECK_CASE("fewer than k", "n=7");
    WT_CHECK_CASE("all equally far", "n=1237");
    WT_CHECK_CASE("odd", "n=9001");
}

WT_GENERATOR(topk)
{
    if (wt_is_case(run, "all equally far")) {
        memset((int16_t *)p->columns, 0, DIM * p->n * sizeof *p->columns);
    }
}

WT_REFERENCE(topk)
{
    heap_clear(p->nearest);
    for (int64_t i = 0; i < p->n; i++) {
        int64_t key = key_of(distance_to(p, i), i);
        for (int k = 0; k < K && key < p->nearest[K - 1]; k++) {
            if (key < p->nearest[k]) {
                memmove(p->nearest + k + 1, p->nearest + k, (K - 1 - k) * sizeof key);
                p->nearest[k] = key;
                key = NO_KEY;
            }
        }
    }
}

static void sort_heap(int64_t *heap)
{
    for (int size = K - 1; size > 0; size--) {
        const int64_t last = heap[size];
        heap[size] = heap[0];
        heap_replace(heap, size, last);
    }
}

static void compute(const struct topk *p, int64_t first, int64_t count, int32_t *restrict distances)
{
    for (int64_t i = 0; i < count; i++) {
        distances[i] = distance_to(p, first + i);
    }
}

static void offer_all(int64_t *heap, int64_t first, int64_t count, const int32_t *distances)
{
    for (int64_t i = 0; i < count; i++) {
        heap_offer(heap, key_of(distances[i], first + i));
    }
}

WT_CONFIGURE(topk, staged)
{
    WT_SCRATCH(distances, p->n);
}

WT_CPU_VARIANT(topk, staged)
{
    heap_clear(p->nearest);
    compute(p, 0, p->n, p->distances);
    offer_all(p->nearest, 0, p->n, p->distances);
    sort_heap(p->nearest);
}

enum { CHUNK = 2048 };

static void search_chunk(const struct topk *p, int64_t first, int64_t *heap)
{
    int32_t distances[CHUNK];
    const int64_t count = wt_min(p->n - first, CHUNK);
    compute(p, first, count, distances);
    offer_all(heap, first, count, distances);
}

WT_CPU_VARIANT(topk, fused)
{
    heap_clear(p->nearest);
    for (int64_t first = 0; first < p->n; first += CHUNK) {
        search_chunk(p, first, p->nearest);
    }
    sort_heap(p->nearest);
}

WT_CPU_VARIANT(topk, fused_threads)
{
    heap_clear(p->nearest);
#pragma omp parallel
    {
        int64_t heap[K];
        heap_clear(heap);
#pragma omp for nowait
        for (int64_t first = 0; first < p->n; first += CHUNK) {
            search_chunk(p, first, heap);
        }
#pragma omp critical
        for (int k = 0; k < K; k++) {
            heap_offer(p->nearest, heap[k]);
        }
    }
    sort_heap(p->nearest);
}
