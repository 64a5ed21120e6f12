// The GPU variants of pq_scan.c. A block takes one slice of the codes for one query.
#include "pq_scan.h"

constexpr int WARP = 32;
constexpr int BLOCK = 256;
constexpr int WARPS = BLOCK / WARP;
constexpr unsigned ALL = ~0U;
static_assert(K == WARP, "a lane holds one key of a list");
static_assert(PARTS == sizeof(uint4), "a code is one load");

static __global__ void pq_tables(pq_scan p)
{
    p.tables[wt_thread()] = table_entry(&p, blockIdx.x / PARTS, blockIdx.x % PARTS, threadIdx.x);
}

struct slice {
    int64_t query;
    int64_t first;
    int64_t end;
};

static __device__ slice slice_of_block(const pq_scan &p)
{
    const unsigned slices = static_cast<unsigned>(p.slices);
    const unsigned own = blockIdx.x % slices;
    return {blockIdx.x / slices, slice_start(&p, own), slice_start(&p, own + 1)};
}

static __device__ float look_up(const float *table, const uint8_t *codes, int64_t i)
{
    const uint4 code = __ldg(reinterpret_cast<const uint4 *>(codes) + i);
    const unsigned words[] = {code.x, code.y, code.z, code.w};
    float total = 0;
#pragma unroll
    for (int part = 0; part < PARTS; part++) {
        total += table[part * CENTROIDS + (words[part / 4] >> part % 4 * 8 & 0xff)];
    }
    return total;
}

// Each source of distances is made by all threads of a block together.
struct global_table {
    const float *table;
    const uint8_t *codes;

    __device__ global_table(const pq_scan &p, int64_t query)
        : table(p.tables + query * TABLE_SIZE), codes(p.codes)
    {
    }

    __device__ float operator()(int64_t i) const
    {
        return look_up(table, codes, i);
    }
};

// A warp's 32 lookups touch up to 8 cache lines of a global table, but only collide in a few banks.
struct shared_table : global_table {
    __device__ shared_table(const pq_scan &p, int64_t query) : global_table(p, query)
    {
        __shared__ float4 copy[TABLE_SIZE / 4];
        for (unsigned i = threadIdx.x; i < TABLE_SIZE / 4; i += BLOCK) {
            copy[i] = reinterpret_cast<const float4 *>(table)[i];
        }
        __syncthreads();
        table = reinterpret_cast<const float *>(copy);
    }
};

struct stored {
    const float *distances;

    __device__ stored(const pq_scan &p, int64_t query) : distances(p.staged + query * p.n)
    {
    }

    __device__ float operator()(int64_t i) const
    {
        return distances[i];
    }
};

template <typename Source> static __global__ void pq_distances(pq_scan p)
{
    const slice own = slice_of_block(p);
    const Source distance(p, own.query);
    for (int64_t i = own.first + threadIdx.x; i < own.end; i += BLOCK) {
        p.staged[own.query * p.n + i] = distance(i);
    }
}

// A warp's list ascends with its lanes. Few offers are good enough, so they go in one at a time.
static __device__ int64_t insert(int64_t kept, int64_t offered)
{
    const int64_t worst = __shfl_sync(ALL, kept, WARP - 1);
    for (unsigned lanes = __ballot_sync(ALL, offered < worst); lanes; lanes &= lanes - 1) {
        const int64_t key = __shfl_sync(ALL, offered, __ffs(lanes) - 1);
        const int64_t before = __shfl_up_sync(ALL, kept, 1);
        if (key < kept) {
            kept = threadIdx.x % WARP > 0 && key < before ? before : key;
        }
    }
    return kept;
}

// The minima of one list and the reverse of another are the best of both, rising and then falling.
static __device__ int64_t merge(int64_t kept, const int64_t *list)
{
    kept = wt_min(kept, list[WARP - 1 - threadIdx.x % WARP]);
    for (unsigned gap = WARP / 2; gap > 0; gap /= 2) {
        const int64_t other = __shfl_xor_sync(ALL, kept, gap);
        const bool is_upper = threadIdx.x & gap;
        kept = is_upper == (other > kept) ? other : kept;
    }
    return kept;
}

// Leaves the block's best in its first warp.
static __device__ int64_t merge_warps(int64_t kept)
{
    __shared__ int64_t lists[BLOCK];
    lists[threadIdx.x] = kept;
    __syncthreads();
    for (int warp = 1; threadIdx.x < WARP && warp < WARPS; warp++) {
        kept = merge(kept, lists + warp * K);
    }
    return kept;
}

template <typename Source> static __global__ void pq_select(pq_scan p)
{
    const slice own = slice_of_block(p);
    const Source distance(p, own.query);
    int64_t kept = NO_KEY;
    for (int64_t first = own.first; first < own.end; first += BLOCK) {
        const int64_t i = first + threadIdx.x;
        kept = insert(kept, i < own.end ? key_of(distance(i), i) : NO_KEY);
    }
    kept = merge_warps(kept);
    if (threadIdx.x < K && p.slices == 1) {
        answer(&p, own.query, threadIdx.x, kept);
    } else if (threadIdx.x < K) {
        p.lists[int64_t{blockIdx.x} * K + threadIdx.x] = kept;
    }
}

// A block for each query.
static __global__ void pq_merge(pq_scan p)
{
    int64_t kept = NO_KEY;
    for (int64_t i = threadIdx.x / WARP; i < p.slices; i += WARPS) {
        kept = merge(kept, p.lists + (blockIdx.x * p.slices + i) * K);
    }
    kept = merge_warps(kept);
    if (threadIdx.x < K) {
        answer(&p, blockIdx.x, threadIdx.x, kept);
    }
}

static void declare_fused(pq_scan *p, wt_run *run)
{
    constexpr int BLOCKS_TO_FILL_A_GPU = 512;
    constexpr int LEAST_CODES = 4 * BLOCK;
    p->slices = slices_for(p->n, p->batch, BLOCKS_TO_FILL_A_GPU, LEAST_CODES);
    WT_SCRATCH(tables, p->batch * TABLE_SIZE);
    WT_SCRATCH(lists, p->batch * p->slices * K);
}

static void declare_apart(pq_scan *p, wt_run *run)
{
    declare_fused(p, run);
    WT_SCRATCH(staged, p->batch * p->n);
}

static void fill_tables(const pq_scan &p, cudaStream_t stream)
{
    pq_tables<<<wt_blocks(p.batch * PARTS, 1), CENTROIDS, 0, stream>>>(p);
}

template <typename Source> static void select_from(const pq_scan &p, cudaStream_t stream)
{
    pq_select<Source><<<wt_blocks(p.batch * p.slices, 1), BLOCK, 0, stream>>>(p);
    if (p.slices > 1) {
        pq_merge<<<wt_blocks(p.batch, 1), BLOCK, 0, stream>>>(p);
    }
}

template <typename Table> static void scan_apart(const pq_scan &p, cudaStream_t stream)
{
    fill_tables(p, stream);
    pq_distances<Table><<<wt_blocks(p.batch * p.slices, 1), BLOCK, 0, stream>>>(p);
    select_from<stored>(p, stream);
}

WT_CONFIGURE(pq_scan, global_apart)
{
    declare_apart(p, run);
}

WT_GPU_VARIANT(pq_scan, global_apart)
{
    scan_apart<global_table>(*p, run->stream);
}

WT_CONFIGURE(pq_scan, shared_apart)
{
    declare_apart(p, run);
}

WT_GPU_VARIANT(pq_scan, shared_apart)
{
    scan_apart<shared_table>(*p, run->stream);
}

WT_CONFIGURE(pq_scan, global_fused)
{
    declare_fused(p, run);
}

WT_GPU_VARIANT(pq_scan, global_fused)
{
    fill_tables(*p, run->stream);
    select_from<global_table>(*p, run->stream);
}

WT_CONFIGURE(pq_scan, shared_fused)
{
    declare_fused(p, run);
}

WT_GPU_VARIANT(pq_scan, shared_fused)
{
    fill_tables(*p, run->stream);
    select_from<shared_table>(*p, run->stream);
}
