// What the GPU variants of hash_join.c share.
#ifndef HASH_JOIN_CUH
#define HASH_JOIN_CUH

#include "hash_join.h"

constexpr int WARP = 32;
constexpr int BLOCK = 256;
constexpr unsigned ALL_LANES = 0xffffffffU;

// The probe rows whose pairs a block writes together.
constexpr int PER_THREAD = 4;
constexpr int TILE = BLOCK * PER_THREAD;

// Outputs arrive poisoned, so clearing the count is part of what a single pass costs.
static inline bool clear_count(const hash_join &p, wt_run *run)
{
    return wt_cuda_ok(run, cudaMemsetAsync(p.count, 0, sizeof *p.count, run->stream));
}

// Open addressing, in global or shared memory. It is never more than half full, and is probed only
// once all rows are in. Rows with the same key take a slot each.
struct table {
    couple *slots;
    uint32_t size;
    uint32_t window; // a key's home is a multiple of this, and so is the size

    __device__ uint32_t home(uint32_t key) const
    {
        return home_of(key, size / window) * window;
    }

    __device__ void insert(couple entry) const
    {
        uint32_t at = home(first_of(entry));
        while (atomicCAS(slots + at, EMPTY_SLOT, entry) != EMPTY_SLOT) {
            at = step_around(at, 1, size);
        }
    }

    // Calls `found` with each row that has the key.
    template <typename Found> __device__ void find(uint32_t key, Found found) const
    {
        uint32_t at = home(key);
        for (couple entry = slots[at]; entry != EMPTY_SLOT; entry = slots[at]) {
            if (first_of(entry) == key) {
                found(second_of(entry));
            }
            at = step_around(at, 1, size);
        }
    }
};

// Pairs that wait in shared memory, to be written with one global atomic and whole sectors.
// Every thread of the block calls `open` and `flush`.
struct stage {
    couple pairs[TILE];
    uint32_t arrivals;
    uint32_t offset;

    __device__ void open()
    {
        if (threadIdx.x == 0) {
            arrivals = 0;
        }
        __syncthreads();
    }

    // Only duplicate keys can give a tile more pairs than rows. Those go straight out.
    __device__ void add(const hash_join &p, couple pair)
    {
        const uint32_t place = atomicAdd(&arrivals, 1U);
        if (place < TILE) {
            pairs[place] = pair;
        } else {
            p.pairs[atomicAdd(p.count, 1U)] = pair;
        }
    }

    __device__ void flush(const hash_join &p)
    {
        __syncthreads();
        const uint32_t held = arrivals < TILE ? arrivals : TILE;
        if (threadIdx.x == 0 && held > 0) {
            offset = atomicAdd(p.count, held);
        }
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < held; i += BLOCK) {
            p.pairs[offset + i] = pairs[i];
        }
    }
};

struct prefix {
    uint32_t before; // the sum over the earlier threads
    uint32_t total;  // over the whole block
};

// Every thread calls it, and may do so again at once.
static __device__ prefix scan_block(uint32_t value)
{
    __shared__ uint32_t warp_sums[BLOCK / WARP];
    const unsigned lane = threadIdx.x % WARP;
    uint32_t running = value;
#pragma unroll
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        const uint32_t earlier = __shfl_up_sync(ALL_LANES, running, distance);
        running += lane >= distance ? earlier : 0;
    }
    if (lane == WARP - 1) {
        warp_sums[threadIdx.x / WARP] = running;
    }
    __syncthreads();

    prefix sums = {running - value, 0};
#pragma unroll
    for (unsigned warp = 0; warp < BLOCK / WARP; warp++) {
        sums.before += warp < threadIdx.x / WARP ? warp_sums[warp] : 0;
        sums.total += warp_sums[warp];
    }
    __syncthreads();
    return sums;
}

#endif
