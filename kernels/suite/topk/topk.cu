// The GPU variants of topk.c. They differ in the first pass, and all finish by warps.
#include "topk.h"

constexpr int WARP = 32;
constexpr int BLOCK = 128;
constexpr int KEYS_PER_THREAD = 64;
static_assert(K == WARP, "a lane holds one key");

struct computed {
    topk p;
    __device__ int64_t operator()(int64_t i) const
    {
        return key_of(distance_to(&p, i), i);
    }
};

struct stored {
    const int32_t *distances;
    __device__ int64_t operator()(int64_t i) const
    {
        return key_of(distances[i], i);
    }
};

struct listed {
    const int64_t *keys;
    __device__ int64_t operator()(int64_t i) const
    {
        return keys[i];
    }
};

static __global__ void topk_distances(topk p)
{
    if (wt_thread() < p.n) {
        p.distances[wt_thread()] = distance_to(&p, wt_thread());
    }
}

// Leaves K keys for each thread.
template <typename Keys> static __global__ void topk_heap(Keys keys, int64_t n, int64_t *best)
{
    int64_t heap[K];
    heap_clear(heap);
    for (int64_t i = wt_thread(); i < n; i += wt_threads()) {
        heap_offer(heap, keys(i));
    }
    for (int k = 0; k < K; k++) {
        best[k * wt_threads() + wt_thread()] = heap[k];
    }
}

// Sorts each run of `size` lanes, which must rise and then fall.
static __device__ int64_t merge(int64_t key, unsigned size, bool ascending)
{
    for (unsigned distance = size / 2; distance > 0; distance /= 2) {
        const int64_t other = __shfl_xor_sync(~0U, key, distance);
        const bool keeps_smaller = ((threadIdx.x & distance) == 0) == ascending;
        key = (other < key) == keeps_smaller ? other : key;
    }
    return key;
}

// Leaves K keys for each warp, ascending.
template <typename Keys> static __global__ void topk_bitonic(Keys keys, int64_t n, int64_t *best)
{
    const unsigned lane = threadIdx.x % WARP;
    int64_t kept = NO_KEY;
    int64_t worst = NO_KEY;
    for (int64_t i = wt_thread(); i - lane < n; i += wt_threads()) {
        int64_t key = i < n ? keys(i) : NO_KEY;
        if (!__any_sync(~0U, key < worst)) {
            continue;
        }
        for (unsigned size = 2; size <= WARP; size *= 2) {
            key = merge(key, size, (lane & size) != 0);
        }
        // The minima of a rising and a falling sequence are the smaller half of both.
        kept = merge(wt_min(kept, key), WARP, true);
        worst = __shfl_sync(~0U, kept, WARP - 1);
    }
    best[wt_thread()] = kept;
}

static unsigned blocks_for(int64_t n)
{
    return wt_blocks(n, BLOCK * KEYS_PER_THREAD);
}

// Each pass writes behind what it reads, and leaves far less.
static int64_t room_for(int64_t candidates)
{
    return 2 * candidates + BLOCK;
}

static void finish(const topk &p, int64_t count, cudaStream_t stream)
{
    int64_t *keys = p.candidates;
    while (count > WARP * KEYS_PER_THREAD) {
        topk_bitonic<<<blocks_for(count), BLOCK, 0, stream>>>(listed{keys}, count, keys + count);
        keys += count;
        count = int64_t{blocks_for(count)} * BLOCK;
    }
    topk_bitonic<<<1, WARP, 0, stream>>>(listed{keys}, count, p.nearest);
}

static int64_t threads_for(const topk &p)
{
    return int64_t{blocks_for(p.n)} * BLOCK;
}

static stored stage(const topk &p, cudaStream_t stream)
{
    topk_distances<<<wt_blocks(p.n, BLOCK), BLOCK, 0, stream>>>(p);
    return stored{p.distances};
}

template <typename Keys> static void select_by_heap(const topk &p, Keys keys, cudaStream_t stream)
{
    topk_heap<<<blocks_for(p.n), BLOCK, 0, stream>>>(keys, p.n, p.candidates);
    finish(p, K * threads_for(p), stream);
}

template <typename Keys> static void select_by_warp(const topk &p, Keys keys, cudaStream_t stream)
{
    topk_bitonic<<<blocks_for(p.n), BLOCK, 0, stream>>>(keys, p.n, p.candidates);
    finish(p, threads_for(p), stream);
}

WT_CONFIGURE(topk, staged_heap)
{
    WT_SCRATCH(distances, p->n);
    WT_SCRATCH(candidates, room_for(K * threads_for(*p)));
}

WT_GPU_VARIANT(topk, staged_heap)
{
    select_by_heap(*p, stage(*p, run->stream), run->stream);
}

WT_CONFIGURE(topk, fused_heap)
{
    WT_SCRATCH(candidates, room_for(K * threads_for(*p)));
}

WT_GPU_VARIANT(topk, fused_heap)
{
    select_by_heap(*p, computed{*p}, run->stream);
}

WT_CONFIGURE(topk, staged_bitonic)
{
    WT_SCRATCH(distances, p->n);
    WT_SCRATCH(candidates, room_for(threads_for(*p)));
}

WT_GPU_VARIANT(topk, staged_bitonic)
{
    select_by_warp(*p, stage(*p, run->stream), run->stream);
}

WT_CONFIGURE(topk, fused_bitonic)
{
    WT_SCRATCH(candidates, room_for(threads_for(*p)));
}

WT_GPU_VARIANT(topk, fused_bitonic)
{
    select_by_warp(*p, computed{*p}, run->stream);
}
