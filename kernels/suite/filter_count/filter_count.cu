// The GPU variants of filter_count.c.
#include "filter_count.h"

constexpr int WARP = 32;
constexpr int BLOCK = 256;

static __global__ void count_vote(filter_count p)
{
    const int passed = __syncthreads_count(wt_thread() < p.n && p.x[wt_thread()] < LIMIT);
    if (threadIdx.x == 0) {
        atomicAdd(p.count, static_cast<unsigned long long>(passed));
    }
}

WT_GPU_VARIANT(filter_count, vote)
{
    wt_cuda_ok(run, cudaMemsetAsync(p->count, 0, sizeof *p->count, run->stream));
    count_vote<<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
}

static __global__ void count_vector(filter_count p)
{
    const int4 *vectors = reinterpret_cast<const int4 *>(p.x);
    unsigned passed = wt_thread() < p.n % 4 && p.x[p.n - 1 - wt_thread()] < LIMIT;
#pragma unroll 4
    for (int64_t i = wt_thread(); i < p.n / 4; i += wt_threads()) {
        const int4 v = vectors[i];
        passed += (v.x < LIMIT) + (v.y < LIMIT) + (v.z < LIMIT) + (v.w < LIMIT);
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        passed += __shfl_down_sync(~0U, passed, distance);
    }
    if (threadIdx.x % WARP == 0) {
        atomicAdd(p.count, static_cast<unsigned long long>(passed));
    }
}

WT_GPU_VARIANT(filter_count, vector)
{
    constexpr int MOST_BLOCKS = 1024;
    const auto blocks = static_cast<unsigned>(wt_min(wt_blocks(p->n, 16 * BLOCK), MOST_BLOCKS));
    wt_cuda_ok(run, cudaMemsetAsync(p->count, 0, sizeof *p->count, run->stream));
    count_vector<<<blocks, BLOCK, 0, run->stream>>>(*p);
}
