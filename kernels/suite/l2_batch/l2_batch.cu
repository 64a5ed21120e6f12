// The GPU ladder of l2_batch.c. The harness checks for a failed launch when a variant returns.
// The query is not staged in shared memory: it is small and read by all, so it stays in L1.
#include "l2_batch.h"

constexpr int WARP = 32;
constexpr int BLOCK = 256;
constexpr unsigned ALL_LANES = 0xffffffffU;

// ---- row_thread --------------------------------------------------------------------------------

static __global__ void l2_row_thread(l2_batch p)
{
    const int64_t i = wt_thread();
    if (i >= p.n) {
        return;
    }
    float total = 0;
    for (int64_t d = 0; d < p.dim; d++) {
        total += square(p.rows[i * p.dim + d] - p.query[d]);
    }
    p.distances[i] = total;
}

WT_GPU_VARIANT(l2_batch, row_thread)
{
    l2_row_thread<<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
}

// ---- row_warp ----------------------------------------------------------------------------------

// Adds up each group of `lanes` neighbours. Threads past the last row take part too, because a
// shuffle names the whole warp.
template <int lanes> static __device__ void store_group_sum(const l2_batch &p, int64_t i, float sum)
{
#pragma unroll
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        sum += __shfl_xor_sync(ALL_LANES, sum, distance);
    }
    if (i < p.n && threadIdx.x % lanes == 0) {
        p.distances[i] = sum;
    }
}

static __global__ void l2_row_warp(l2_batch p)
{
    const int64_t i = wt_thread() / WARP;
    float total = 0;
    if (i < p.n) {
        for (int64_t d = threadIdx.x % WARP; d < p.dim; d += WARP) {
            total += square(p.rows[i * p.dim + d] - p.query[d]);
        }
    }
    store_group_sum<WARP>(p, i, total);
}

WT_GPU_VARIANT(l2_batch, row_warp)
{
    l2_row_warp<<<wt_blocks(p->n, BLOCK / WARP), BLOCK, 0, run->stream>>>(*p);
}

// ---- row_vector --------------------------------------------------------------------------------

template <int lanes> static __global__ void l2_row_vector(l2_batch p)
{
    const int64_t i = wt_thread() / lanes;
    float total = 0;
    if (i < p.n) {
        const float4 *row = reinterpret_cast<const float4 *>(p.rows + i * p.dim);
        const float4 *query = reinterpret_cast<const float4 *>(p.query);
#pragma unroll 4
        for (int64_t d = threadIdx.x % lanes; d < p.dim / 4; d += lanes) {
            const float4 v = row[d];
            const float4 q = query[d];
            total += square(v.x - q.x) + square(v.y - q.y) + square(v.z - q.z) + square(v.w - q.w);
        }
    }
    store_group_sum<lanes>(p, i, total);
}

WT_CONFIGURE(l2_batch, row_vector)
{
    WT_AXIS(lanes, 8, 32);
    if (p->dim % 4 != 0) {
        wt_skip(run, "rows of %lld floats are not aligned to 16 bytes", (long long)p->dim);
    }
}

template <int lanes> static void launch_row_vector(const l2_batch &p, cudaStream_t stream)
{
    l2_row_vector<lanes><<<wt_blocks(p.n, BLOCK / lanes), BLOCK, 0, stream>>>(p);
}

WT_GPU_VARIANT(l2_batch, row_vector)
{
    switch (p->lanes) {
    case 8:
        launch_row_vector<8>(*p, run->stream);
        break;
    case 16:
        launch_row_vector<16>(*p, run->stream);
        break;
    case 32:
        launch_row_vector<32>(*p, run->stream);
        break;
    default:
        wt_fail(run, "lanes must be 8, 16 or 32");
    }
}

void launch_rows(const l2_batch &p, cudaStream_t stream)
{
    if (p.dim % 4 == 0) {
        launch_row_vector<8>(p, stream);
    } else {
        l2_row_warp<<<wt_blocks(p.n, BLOCK / WARP), BLOCK, 0, stream>>>(p);
    }
}

// ---- column_thread -----------------------------------------------------------------------------

// Through shared memory, so that both the loads and the stores coalesce.
static __global__ void l2_transpose(l2_batch p)
{
    __shared__ float tile[WARP][WARP + 1];
    const unsigned lane = threadIdx.x % WARP;
    const int64_t first = int64_t{blockIdx.x} * WARP;
    for (int64_t d = 0; d < p.dim && first < p.pitch; d += WARP) {
        for (unsigned k = threadIdx.x / WARP; k < WARP; k += BLOCK / WARP) {
            const bool is_inside = first + k < p.n && d + lane < p.dim;
            tile[k][lane] = is_inside ? p.rows[(first + k) * p.dim + d + lane] : 0;
        }
        __syncthreads();
        for (unsigned k = threadIdx.x / WARP; k < WARP && d + k < p.dim; k += BLOCK / WARP) {
            p.columns[(d + k) * p.pitch + first + lane] = tile[lane][k];
        }
        __syncthreads();
    }
}

static __global__ void l2_column_thread(l2_batch p)
{
    const int64_t i = wt_thread();
    if (i >= p.n) {
        return;
    }
    float total = 0;
    for (int64_t d = 0; d < p.dim; d++) {
        total += square(p.columns[d * p.pitch + i] - p.query[d]);
    }
    p.distances[i] = total;
}

WT_CONFIGURE(l2_batch, column_thread)
{
    WT_SCRATCH(columns, p->dim * p->pitch);
}

WT_CONVERT(l2_batch, column_thread)
{
    l2_transpose<<<wt_blocks(p->pitch, WARP), BLOCK, 0, run->stream>>>(*p);
}

WT_GPU_VARIANT(l2_batch, column_thread)
{
    l2_column_thread<<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
}

// ---- column_vector -----------------------------------------------------------------------------

constexpr int WARPS = BLOCK / WARP;
constexpr int VECTORS_PER_BLOCK = WARP * 4;

// A lane takes four vectors, and a warp every eighth coordinate of them. Without that split there
// would be only n / 4 threads, too few to fill a large GPU.
static __global__ void l2_column_vector(l2_batch p)
{
    __shared__ float4 partials[WARPS][WARP];
    const unsigned warp = threadIdx.x / WARP;
    const unsigned lane = threadIdx.x % WARP;
    const int64_t block_first = int64_t{blockIdx.x} * VECTORS_PER_BLOCK;

    // The last load of a column may reach into its padding, whose distances are never stored.
    const int64_t first = block_first + 4 * lane;
    float4 totals = {0, 0, 0, 0};
    if (first < p.n) {
#pragma unroll 4
        for (int64_t d = warp; d < p.dim; d += WARPS) {
            const float4 v = *reinterpret_cast<const float4 *>(p.columns + d * p.pitch + first);
            const float q = p.query[d];
            totals.x += square(v.x - q);
            totals.y += square(v.y - q);
            totals.z += square(v.z - q);
            totals.w += square(v.w - q);
        }
    }
    partials[warp][lane] = totals;
    __syncthreads();

    const int64_t i = block_first + threadIdx.x;
    if (threadIdx.x < VECTORS_PER_BLOCK && i < p.n) {
        float total = 0;
#pragma unroll
        for (int other = 0; other < WARPS; other++) {
            total += reinterpret_cast<const float *>(partials[other])[threadIdx.x];
        }
        p.distances[i] = total;
    }
}

WT_CONFIGURE(l2_batch, column_vector)
{
    WT_SCRATCH(columns, p->dim * p->pitch);
}

WT_CONVERT(l2_batch, column_vector)
{
    l2_transpose<<<wt_blocks(p->pitch, WARP), BLOCK, 0, run->stream>>>(*p);
}

WT_GPU_VARIANT(l2_batch, column_vector)
{
    l2_column_vector<<<wt_blocks(p->n, VECTORS_PER_BLOCK), BLOCK, 0, run->stream>>>(*p);
}
