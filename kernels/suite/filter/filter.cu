// The GPU ladder of filter.c. The harness checks for a failed launch when a variant returns.
#include "filter.h"

constexpr int WARP = 32;
constexpr int BLOCK = 256;
constexpr unsigned ALL_LANES = 0xffffffffU;

// Outputs arrive poisoned, and clearing the count is part of what the atomic variants cost.
static bool clear_count(const filter &p, wt_run *run)
{
    return wt_cuda_ok(run, cudaMemsetAsync(p.count, 0, sizeof *p.count, run->stream));
}

// Past the end stands a value that no limit lets pass, so that whole warps stay together.
static __device__ int32_t element(const filter &p, int64_t i)
{
    return i < p.n ? p.x[i] : INT32_MAX;
}

// ---- atomic ------------------------------------------------------------------------------------

// nvcc merges a warp's additions into one, but every warp still queues for the same address.
static __global__ void filter_atomic(filter p)
{
    const int32_t value = element(p, int64_t{blockIdx.x} * BLOCK + threadIdx.x);
    if (value < p.limit) {
        p.kept[atomicAdd(p.count, 1ULL)] = value;
    }
}

WT_GPU_VARIANT(filter, atomic)
{
    if (clear_count(*p, run)) {
        filter_atomic<<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
    }
}

// ---- block_atomic ------------------------------------------------------------------------------

static __global__ void filter_block_atomic(filter p)
{
    __shared__ unsigned block_count;
    __shared__ unsigned long long block_offset;

    const int32_t value = element(p, int64_t{blockIdx.x} * BLOCK + threadIdx.x);
    if (threadIdx.x == 0) {
        block_count = 0;
    }
    __syncthreads();

    const bool passes = value < p.limit;
    const unsigned rank = passes ? atomicAdd(&block_count, 1U) : 0;
    __syncthreads();

    if (threadIdx.x == 0) {
        block_offset = atomicAdd(p.count, static_cast<unsigned long long>(block_count));
    }
    __syncthreads();

    if (passes) {
        p.kept[block_offset + rank] = value;
    }
}

WT_GPU_VARIANT(filter, block_atomic)
{
    if (clear_count(*p, run)) {
        filter_block_atomic<<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
    }
}

// ---- ballot ------------------------------------------------------------------------------------

constexpr int PER_THREAD = 16;
constexpr int TILE = BLOCK * PER_THREAD;

template <typename T> struct prefix {
    T before; // the sum over the earlier warps
    T total;  // over the whole block
};

// Every thread calls it, once in a kernel. A warp's sum is taken from its last lane.
template <int threads, typename T> static __device__ prefix<T> scan_warps(T warp_sum)
{
    __shared__ T warp_sums[threads / WARP];
    const unsigned own = threadIdx.x / WARP;
    if (threadIdx.x % WARP == WARP - 1) {
        warp_sums[own] = warp_sum;
    }
    __syncthreads();

    prefix<T> sums = {0, 0};
#pragma unroll
    for (unsigned warp = 0; warp < threads / WARP; warp++) {
        sums.before += warp < own ? warp_sums[warp] : 0;
        sums.total += warp_sums[warp];
    }
    return sums;
}

// A thread's part of its block's tile, in registers. Each warp holds a stretch of the tile, a row
// of 32 neighbours at a time, so that loads and stores are coalesced and keep their order.
struct tile_share {
    int32_t values[PER_THREAD];
    prefix<int> passing;
};

static __device__ tile_share load_tile(const filter &p)
{
    const unsigned in_tile = threadIdx.x / WARP * (WARP * PER_THREAD) + threadIdx.x % WARP;
    const int64_t first = int64_t{blockIdx.x} * TILE + in_tile;

    // All the loads come before the first vote, to be in flight together.
    tile_share share;
#pragma unroll
    for (int row = 0; row < PER_THREAD; row++) {
        share.values[row] = element(p, first + row * WARP);
    }

    int warp_count = 0;
#pragma unroll
    for (int row = 0; row < PER_THREAD; row++) {
        warp_count += __popc(__ballot_sync(ALL_LANES, share.values[row] < p.limit));
    }
    share.passing = scan_warps<BLOCK>(warp_count);
    return share;
}

static __device__ void store_tile(const filter &p, const tile_share &share, int64_t tile_offset)
{
    const unsigned lower_lanes = (1U << (threadIdx.x % WARP)) - 1;
    int32_t *next = p.kept + tile_offset + share.passing.before;
#pragma unroll
    for (int row = 0; row < PER_THREAD; row++) {
        const bool passes = share.values[row] < p.limit;
        const unsigned votes = __ballot_sync(ALL_LANES, passes);
        if (passes) {
            next[__popc(votes & lower_lanes)] = share.values[row];
        }
        next += __popc(votes);
    }
}

static __global__ void filter_ballot(filter p)
{
    __shared__ int64_t tile_offset;
    const tile_share share = load_tile(p);
    if (threadIdx.x == 0) {
        tile_offset = atomicAdd(p.count, static_cast<unsigned long long>(share.passing.total));
    }
    __syncthreads();
    store_tile(p, share, tile_offset);
}

WT_GPU_VARIANT(filter, ballot)
{
    if (clear_count(*p, run)) {
        filter_ballot<<<wt_blocks(p->n, TILE), BLOCK, 0, run->stream>>>(*p);
    }
}

// ---- scan --------------------------------------------------------------------------------------

constexpr int SCAN_BLOCK = 1024;

static __global__ void filter_count_tiles(filter p)
{
    const tile_share share = load_tile(p);
    if (threadIdx.x == 0) {
        p.tile_offsets[blockIdx.x] = share.passing.total;
    }
}

static __device__ int64_t inclusive_warp_scan(int64_t value)
{
#pragma unroll
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        const int64_t earlier = __shfl_up_sync(ALL_LANES, value, distance);
        value += threadIdx.x % WARP >= distance ? earlier : 0;
    }
    return value;
}

// One block turns the tiles' counts into offsets, each thread a stretch of them.
static __global__ void __launch_bounds__(SCAN_BLOCK) filter_scan_tiles(filter p, unsigned tiles)
{
    const unsigned stretch = (tiles + SCAN_BLOCK - 1) / SCAN_BLOCK;
    const unsigned first = threadIdx.x * stretch;
    const unsigned end = first + stretch < tiles ? first + stretch : tiles;

    int64_t own = 0;
    for (unsigned tile = first; tile < end; tile++) {
        own += p.tile_offsets[tile];
    }
    const int64_t up_to_own = inclusive_warp_scan(own);
    const prefix<int64_t> warps = scan_warps<SCAN_BLOCK>(up_to_own);

    int64_t offset = warps.before + up_to_own - own;
    for (unsigned tile = first; tile < end; tile++) {
        const int64_t count = p.tile_offsets[tile];
        p.tile_offsets[tile] = offset;
        offset += count;
    }
    if (threadIdx.x == 0) {
        *p.count = warps.total;
    }
}

static __global__ void filter_write_tiles(filter p)
{
    const int64_t tile_offset = p.tile_offsets[blockIdx.x];
    store_tile(p, load_tile(p), tile_offset);
}

WT_CONFIGURE(filter, scan)
{
    WT_SCRATCH(tile_offsets, wt_blocks(p->n, TILE));
}

WT_GPU_VARIANT(filter, scan)
{
    const unsigned tiles = wt_blocks(p->n, TILE);
    filter_count_tiles<<<tiles, BLOCK, 0, run->stream>>>(*p);
    filter_scan_tiles<<<1, SCAN_BLOCK, 0, run->stream>>>(*p, tiles);
    filter_write_tiles<<<tiles, BLOCK, 0, run->stream>>>(*p);
}
