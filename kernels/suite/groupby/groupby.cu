// The GPU variants of groupby.c.
#include "groupby.h"

constexpr int BLOCK = 256;
constexpr int SHARED_KEYS = 4096;

// Few enough that a block's sums fit in 32 bits, whose shared atomics are native.
constexpr int ROWS_PER_THREAD = 64;

static __global__ void groupby_global(groupby p)
{
    if (wt_thread() < p.n) {
        atomicAdd(p.sums + p.keys[wt_thread()], total{p.values[wt_thread()]});
    }
}

WT_GPU_VARIANT(groupby, global_atomic)
{
    wt_cuda_ok(run, cudaMemsetAsync(p->sums, 0, p->groups * sizeof(total), run->stream));
    groupby_global<<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
}

static __global__ void groupby_shared(groupby p)
{
    __shared__ unsigned sums[SHARED_KEYS];
    const int64_t held = wt_min(p.groups, SHARED_KEYS);
    for (int64_t key = threadIdx.x; key < held; key += BLOCK) {
        sums[key] = 0;
    }
    __syncthreads();

    for (int64_t i = wt_thread(); i < p.n; i += wt_threads()) {
        const int32_t key = p.keys[i];
        if (key < SHARED_KEYS) {
            atomicAdd(sums + key, p.values[i]);
        } else {
            atomicAdd(p.sums + key, total{p.values[i]});
        }
    }
    __syncthreads();

    for (int64_t key = threadIdx.x; key < held; key += BLOCK) {
        if (sums[key] != 0) {
            atomicAdd(p.sums + key, total{sums[key]});
        }
    }
}

WT_GPU_VARIANT(groupby, shared_atomic)
{
    wt_cuda_ok(run, cudaMemsetAsync(p->sums, 0, p->groups * sizeof(total), run->stream));
    groupby_shared<<<wt_blocks(p->n, BLOCK * ROWS_PER_THREAD), BLOCK, 0, run->stream>>>(*p);
}
