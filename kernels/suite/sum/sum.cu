// The GPU ladder of sum.c. Each kernel reduces n values to one for each block, and is launched
// again on those. Unlike atomic additions, that gives the same bits on every run.
#include "sum.h"

constexpr int WARP = 32;
constexpr int BLOCK = 256;
constexpr unsigned ALL_LANES = 0xffffffffU;

// ---- tree --------------------------------------------------------------------------------------

static __global__ void sum_tree(const float *__restrict__ x, int64_t n, float *__restrict__ sums)
{
    __shared__ float tree[BLOCK];
    const int64_t i = wt_thread();
    tree[threadIdx.x] = i < n ? x[i] : 0;
    __syncthreads();

    // Folding the upper half onto the lower keeps warps whole and the banks free of conflicts.
    for (unsigned half = BLOCK / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) {
            tree[threadIdx.x] += tree[threadIdx.x + half];
        }
        __syncthreads();
    }
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = tree[0];
    }
}

// Room for the sums of every pass but the last, one after the other.
static int64_t partials_of_all_passes(int64_t n)
{
    int64_t partials = 0;
    for (int64_t left = wt_blocks(n, BLOCK); left > 1; left = wt_blocks(left, BLOCK)) {
        partials += left;
    }
    return partials;
}

using sum_kernel = void(const float *, int64_t, float *);

// The harness checks for a failed launch when a variant returns.
template <sum_kernel kernel> static void launch_until_one_is_left(const sum &p, cudaStream_t stream)
{
    const float *values = p.x;
    float *sums = p.partials;
    int64_t n = p.n;
    while (n > BLOCK) {
        const unsigned blocks = wt_blocks(n, BLOCK);
        kernel<<<blocks, BLOCK, 0, stream>>>(values, n, sums);
        values = sums;
        sums += blocks;
        n = blocks;
    }
    kernel<<<1, BLOCK, 0, stream>>>(values, n, p.total);
}

WT_CONFIGURE(sum, tree)
{
    WT_SCRATCH(partials, partials_of_all_passes(p->n));
}

WT_GPU_VARIANT(sum, tree)
{
    launch_until_one_is_left<sum_tree>(*p, run->stream);
}

// ---- shuffle -----------------------------------------------------------------------------------

// Lane 0 gets the sum of the first `lanes` values.
template <int lanes> static __device__ float warp_sum(float value)
{
#pragma unroll
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        value += __shfl_down_sync(ALL_LANES, value, distance);
    }
    return value;
}

static __device__ void store_block_sum(float value, float *sums)
{
    constexpr int WARPS = BLOCK / WARP;
    __shared__ float warp_sums[WARPS];

    value = warp_sum<WARP>(value);
    if (threadIdx.x % WARP == 0) {
        warp_sums[threadIdx.x / WARP] = value;
    }
    __syncthreads();

    if (threadIdx.x < WARP) {
        value = warp_sum<WARPS>(threadIdx.x < WARPS ? warp_sums[threadIdx.x] : 0);
        if (threadIdx.x == 0) {
            sums[blockIdx.x] = value;
        }
    }
}

static __global__ void sum_shuffle(const float *__restrict__ x, int64_t n, float *__restrict__ sums)
{
    const int64_t i = wt_thread();
    store_block_sum(i < n ? x[i] : 0, sums);
}

WT_CONFIGURE(sum, shuffle)
{
    WT_SCRATCH(partials, partials_of_all_passes(p->n));
}

WT_GPU_VARIANT(sum, shuffle)
{
    launch_until_one_is_left<sum_shuffle>(*p, run->stream);
}

// ---- grid_stride -------------------------------------------------------------------------------

// About as many blocks as the largest GPU holds at once. A limit that does not depend on the
// device makes the order of additions, and so the result, the same on all of them.
constexpr unsigned MOST_BLOCKS = 1024;
constexpr int FEWEST_PER_THREAD = 16;

static __global__ void sum_grid_stride(const float *__restrict__ x, int64_t n,
                                       float *__restrict__ sums)
{
    const int64_t stride = int64_t{gridDim.x} * BLOCK;
    float total = 0;
    for (int64_t i = wt_thread(); i < n; i += stride) {
        total += x[i];
    }
    store_block_sum(total, sums);
}

template <sum_kernel kernel> static void launch_at_most_twice(const sum &p, cudaStream_t stream)
{
    const unsigned wanted = wt_blocks(p.n, BLOCK * FEWEST_PER_THREAD);
    const unsigned blocks = wanted < MOST_BLOCKS ? wanted : MOST_BLOCKS;
    kernel<<<blocks, BLOCK, 0, stream>>>(p.x, p.n, blocks == 1 ? p.total : p.partials);
    if (blocks > 1) {
        kernel<<<1, BLOCK, 0, stream>>>(p.partials, int64_t{blocks}, p.total);
    }
}

WT_CONFIGURE(sum, grid_stride)
{
    WT_SCRATCH(partials, MOST_BLOCKS);
}

WT_GPU_VARIANT(sum, grid_stride)
{
    launch_at_most_twice<sum_grid_stride>(*p, run->stream);
}

// ---- vector ------------------------------------------------------------------------------------

static __device__ float sum_of(float4 v)
{
    return (v.x + v.y) + (v.z + v.w);
}

static __global__ void sum_vector(const float *__restrict__ x, int64_t n, float *__restrict__ sums)
{
    // The harness aligns buffers to 256 bytes.
    const float4 *vectors = reinterpret_cast<const float4 *>(x);
    const int64_t count = n / 4;
    const int64_t stride = int64_t{gridDim.x} * BLOCK;

    // Bandwidth is bytes in flight over latency, so load four before using any.
    float total = 0;
    int64_t i = wt_thread();
    for (; i + 3 * stride < count; i += 4 * stride) {
        const float4 a = vectors[i];
        const float4 b = vectors[i + stride];
        const float4 c = vectors[i + 2 * stride];
        const float4 d = vectors[i + 3 * stride];
        total += (sum_of(a) + sum_of(b)) + (sum_of(c) + sum_of(d));
    }
    for (; i < count; i += stride) {
        total += sum_of(vectors[i]);
    }

    const int64_t leftover = 4 * count + wt_thread();
    if (leftover < n) {
        total += x[leftover];
    }
    store_block_sum(total, sums);
}

WT_CONFIGURE(sum, vector)
{
    WT_SCRATCH(partials, MOST_BLOCKS);
}

WT_GPU_VARIANT(sum, vector)
{
    launch_at_most_twice<sum_vector>(*p, run->stream);
}
