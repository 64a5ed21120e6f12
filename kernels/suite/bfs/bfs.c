/*
 * bfs: each vertex's distance from the first, in a graph whose degrees are even or dominated by
 * hubs. The work is in sharing out the edges.
 *
 *   CPU  queue         visit each vertex once
 *        spmv_threads  each level is a matrix-vector product, whose rows the cores share
 *   GPU  thread        a thread for each vertex; one hub holds up its whole warp
 *        warp          a warp for each vertex, so a hub's edges are shared and coalesce
 *        spmv          unreached vertices look for the frontier, and stop at the first hit
 */
// warptrend: sources = bfs.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "bfs.h"

#include <stdlib.h>

WT_BENCHMARK(bfs)
{
    WT_AXIS(n, 1 << 12, 1 << 18);
    WT_AXIS_TEXT(graph, "uniform", "hubs");
    if (p->n < 1 || p->n > INT32_MAX / MEAN_DEGREE) {
        wt_fail(run, "n must be from 1 to %d", INT32_MAX / MEAN_DEGREE);
        return;
    }
    WT_INPUT(offsets, p->n + 1);
    WT_INPUT(neighbours, (int64_t)MEAN_DEGREE * p->n);
    WT_OUTPUT(levels, p->n);
    WT_WORK(4.0 * (MEAN_DEGREE + 2) * p->n, 0);

    WT_CHECK_CASE("one", "n=1");
    WT_CHECK_CASE("odd, with hubs", "n=131,graph=hubs");
    WT_CHECK_CASE("a short path, and islands", "n=37");
}

static int32_t end_of_edge(const struct bfs *p, wt_run *run, int32_t end)
{
    enum { PATH = 9 };
    if (wt_is_case(run, "a short path, and islands")) {
        return end / 2 % PATH + end % 2;
    }
    const double place = wt_uniform(run);
    return (int32_t)(p->n * (end % 2 && strcmp(p->graph, "hubs") == 0 ? pow(place, 4) : place));
}

/* Ends 2e and 2e + 1 make an edge. A counting sort files each under the other. */
WT_GENERATOR(bfs)
{
    int32_t *offsets = memset((int32_t *)p->offsets, 0, (p->n + 1) * sizeof *offsets);
    const int32_t count = MEAN_DEGREE * p->n;
    int32_t *ends = calloc(count, sizeof *ends);
    if (!ends) {
        wt_fail(run, "no memory for the edges");
        return;
    }
    for (int32_t end = 0; end < count; end++) {
        ends[end] = end_of_edge(p, run, end);
        offsets[ends[end]]++;
    }
    for (int32_t v = 1; v <= p->n; v++) {
        offsets[v] += offsets[v - 1];
    }
    for (int32_t end = 0; end < count; end++) {
        ((int32_t *)p->neighbours)[--offsets[ends[end]]] = ends[end ^ 1];
    }
    free(ends);
}

static void start(const struct bfs *p)
{
    for (int32_t v = 0; v < p->n; v++) {
        p->levels[v] = v == 0 ? 0 : UNREACHED;
    }
}

WT_REFERENCE(bfs)
{
    start(p);
    for (int32_t level = 0, deepest = 0; level <= deepest; level++) {
        for (int32_t v = 0; v < p->n; v++) {
            for (int32_t e = p->offsets[v]; p->levels[v] == level && e < p->offsets[v + 1]; e++) {
                if (p->levels[p->neighbours[e]] == UNREACHED) {
                    deepest = p->levels[p->neighbours[e]] = level + 1;
                }
            }
        }
    }
}

WT_CONFIGURE(bfs, queue)
{
    WT_SCRATCH(queue, p->n);
}

WT_CPU_VARIANT(bfs, queue)
{
    start(p);
    p->queue[0] = 0;
    for (int32_t head = 0, tail = 1; head < tail; head++) {
        const int32_t v = p->queue[head];
        for (int32_t e = p->offsets[v]; e < p->offsets[v + 1]; e++) {
            const int32_t other = p->neighbours[e];
            if (p->levels[other] == UNREACHED) {
                p->levels[other] = p->levels[v] + 1;
                p->queue[tail++] = other;
            }
        }
    }
}

WT_CONFIGURE(bfs, spmv_threads)
{
    WT_SCRATCH(frontiers, 2 * (int64_t)p->n);
}

WT_CPU_VARIANT(bfs, spmv_threads)
{
    start(p);
    memset(p->frontiers, 0, p->n);
    p->frontiers[0] = 1;
    for (int32_t level = 0, grew = 1; grew; level++) {
        grew = 0;
#pragma omp parallel for reduction(| : grew) schedule(static, 1024)
        for (int32_t v = 0; v < p->n; v++) {
            grew |= pull(p, v, level);
        }
    }
}
