// The GPU variants of bfs.c: a launch for each level, until one reaches nothing.
#include "bfs.h"

constexpr int WARP = 32;
constexpr int BLOCK = 256;

static __global__ void bfs_start(bfs p)
{
    const int64_t v = wt_thread();
    if (v < p.n) {
        p.levels[v] = v == 0 ? 0 : UNREACHED;
    }
    if (v < p.n && p.frontiers) {
        p.frontiers[v] = v == 0;
    }
    if (v == 0) {
        *p.deepest = 0;
    }
}

// Threads that race here all store the same value.
template <int lanes> static __global__ void bfs_push(bfs p, int32_t level)
{
    const int64_t v = wt_thread() / lanes;
    if (v >= p.n || p.levels[v] != level) {
        return;
    }
    for (int64_t e = p.offsets[v] + wt_thread() % lanes; e < p.offsets[v + 1]; e += lanes) {
        if (p.levels[p.neighbours[e]] == UNREACHED) {
            p.levels[p.neighbours[e]] = level + 1;
            *p.deepest = level + 1;
        }
    }
}

static __global__ void bfs_pull(bfs p, int32_t level)
{
    if (wt_thread() < p.n && pull(&p, wt_thread(), level)) {
        *p.deepest = level + 1;
    }
}

// A level past the last does nothing, so several go out before the host waits to hear of them.
template <void step(bfs, int32_t)> static void search(const bfs &p, int lanes, wt_run *run)
{
    constexpr int LEVELS_PER_LOOK = 4;
    bfs_start<<<wt_blocks(p.n, BLOCK), BLOCK, 0, run->stream>>>(p);
    for (int32_t level = 0, deepest = 0; level == deepest;) {
        for (int i = 0; i < LEVELS_PER_LOOK; i++) {
            step<<<wt_blocks(p.n, BLOCK / lanes), BLOCK, 0, run->stream>>>(p, level++);
        }
        if (!wt_cuda_ok(run, cudaMemcpyAsync(&deepest, p.deepest, sizeof deepest,
                                             cudaMemcpyDeviceToHost, run->stream)) ||
            !wt_cuda_ok(run, cudaStreamSynchronize(run->stream))) {
            return;
        }
    }
}

WT_CONFIGURE(bfs, thread)
{
    WT_SCRATCH(deepest, 1);
}

WT_GPU_VARIANT(bfs, thread)
{
    search<bfs_push<1>>(*p, 1, run);
}

WT_CONFIGURE(bfs, warp)
{
    WT_SCRATCH(deepest, 1);
}

WT_GPU_VARIANT(bfs, warp)
{
    search<bfs_push<WARP>>(*p, WARP, run);
}

WT_CONFIGURE(bfs, spmv)
{
    WT_SCRATCH(deepest, 1);
    WT_SCRATCH(frontiers, 2 * int64_t{p->n});
}

WT_GPU_VARIANT(bfs, spmv)
{
    search<bfs_pull>(*p, 1, run);
}
