// The GPU variants of stencil.c.
#include "stencil.h"

constexpr int BLOCK = 256;

static __global__ void stencil_sweep(const float *__restrict__ from, int64_t count, float *to)
{
    if (wt_thread() < count) {
        to[wt_thread()] = smooth_once(from + wt_thread());
    }
}

WT_CONFIGURE(stencil, launches)
{
    declare_intermediates(p, run);
}

WT_GPU_VARIANT(stencil, launches)
{
    const unsigned blocks = wt_blocks(p->n + HALO, BLOCK);
    stencil_sweep<<<blocks, BLOCK, 0, run->stream>>>(p->x, p->n + 4, p->once);
    stencil_sweep<<<blocks, BLOCK, 0, run->stream>>>(p->once, p->n + 2, p->twice);
    stencil_sweep<<<blocks, BLOCK, 0, run->stream>>>(p->twice, p->n, p->y);
}

static __global__ void stencil_one_kernel(stencil p)
{
    if (wt_thread() < p.n) {
        p.y[wt_thread()] = smooth_thrice(p.x + wt_thread());
    }
}

WT_GPU_VARIANT(stencil, one_kernel)
{
    stencil_one_kernel<<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
}

constexpr int TILE = 4 * BLOCK;

static __device__ void sweep_in_block(const float *from, int64_t count, float *to)
{
    for (int i = threadIdx.x; i < count; i += BLOCK) {
        to[i] = smooth_once(from + i);
    }
}

static __global__ void stencil_shared_tile(stencil p)
{
    __shared__ float once[TILE + HALO];
    __shared__ float twice[TILE + HALO];
    const int64_t first = int64_t{blockIdx.x} * TILE;
    const int64_t count = wt_min(p.n - first, TILE);
    sweep_in_block(p.x + first, count + 4, once);
    __syncthreads();
    sweep_in_block(once, count + 2, twice);
    __syncthreads();
    sweep_in_block(twice, count, p.y + first);
}

WT_GPU_VARIANT(stencil, shared_tile)
{
    stencil_shared_tile<<<wt_blocks(p->n, TILE), BLOCK, 0, run->stream>>>(*p);
}

// Two of a thread's three loads are its neighbours' too, and come from the L1 cache.
static __global__ void stencil_register_tile(stencil p)
{
    const int64_t first = 4 * wt_thread();
    if (first + 4 > p.n) {
        for (int64_t i = first; i < p.n; i++) {
            p.y[i] = smooth_thrice(p.x + i);
        }
        return;
    }
    const float4 *vectors = reinterpret_cast<const float4 *>(p.x + first);
    const float4 a = vectors[0];
    const float4 b = vectors[1];
    const float4 c = vectors[2];
    const float x[] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y};
    *reinterpret_cast<float4 *>(p.y + first) =
        float4{smooth_thrice(x), smooth_thrice(x + 1), smooth_thrice(x + 2), smooth_thrice(x + 3)};
}

WT_GPU_VARIANT(stencil, register_tile)
{
    stencil_register_tile<<<wt_blocks(p->n, 4 * BLOCK), BLOCK, 0, run->stream>>>(*p);
}
