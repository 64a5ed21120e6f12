// The GPU variants of spmv.c.
#include "spmv.h"

constexpr int BLOCK = 256;

static __global__ void spmv_csr_thread(spmv p)
{
    if (wt_thread() < p.n) {
        p.y[wt_thread()] = multiply_csr_row(&p, wt_thread());
    }
}

WT_GPU_VARIANT(spmv, csr_thread)
{
    spmv_csr_thread<<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
}

template <int lanes> static __global__ void spmv_csr_lanes(spmv p)
{
    const int64_t row = wt_thread() / lanes;
    const int lane = threadIdx.x % lanes;
    float total = 0;
    if (row < p.n) {
        // The matrix is read once, and should not push x out of the cache.
        for (int32_t e = p.offsets[row] + lane, end = p.offsets[row + 1]; e < end; e += lanes) {
            total += __ldcs(p.values + e) * __ldg(p.x + __ldcs(p.columns + e));
        }
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        total += __shfl_down_sync(~0U, total, distance, lanes);
    }
    if (row < p.n && lane == 0) {
        p.y[row] = total;
    }
}

WT_GPU_VARIANT(spmv, csr_lanes)
{
    if (p->per_row <= 4) {
        spmv_csr_lanes<2><<<wt_blocks(p->n, BLOCK / 2), BLOCK, 0, run->stream>>>(*p);
    } else if (p->per_row <= 64) {
        spmv_csr_lanes<8><<<wt_blocks(p->n, BLOCK / 8), BLOCK, 0, run->stream>>>(*p);
    } else {
        spmv_csr_lanes<32><<<wt_blocks(p->n, BLOCK / 32), BLOCK, 0, run->stream>>>(*p);
    }
}

static __global__ void spmv_convert(spmv p)
{
    if (wt_thread() < p.n && p.rows) {
        convert_row_to_coo(&p, wt_thread());
    } else if (wt_thread() < p.n) {
        convert_row_to_ell(&p, wt_thread());
    }
}

static __global__ void spmv_coo_atomic(spmv p)
{
    const int64_t e = wt_thread();
    if (e < p.entries) {
        atomicAdd(p.y + p.rows[e], p.values[e] * p.x[p.columns[e]]);
    }
}

WT_CONFIGURE(spmv, coo_atomic)
{
    WT_SCRATCH(rows, p->entries);
}

WT_CONVERT(spmv, coo_atomic)
{
    spmv_convert<<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
}

WT_GPU_VARIANT(spmv, coo_atomic)
{
    wt_cuda_ok(run, cudaMemsetAsync(p->y, 0, p->n * sizeof *p->y, run->stream));
    spmv_coo_atomic<<<wt_blocks(p->entries, BLOCK), BLOCK, 0, run->stream>>>(*p);
}

static __global__ void spmv_any_thread(strided_matrix matrix, const float *x, int32_t n, float *y)
{
    if (wt_thread() < n) {
        y[wt_thread()] = multiply_any_row(matrix, x, wt_thread());
    }
}

static void launch_for_any_format(const spmv &p, cudaStream_t stream)
{
    spmv_any_thread<<<wt_blocks(p.n, BLOCK), BLOCK, 0, stream>>>(view_of(&p), p.x, p.n, p.y);
}

WT_CONFIGURE(spmv, ell_thread)
{
    declare_ell(p, run);
}

WT_CONVERT(spmv, ell_thread)
{
    spmv_convert<<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
}

WT_GPU_VARIANT(spmv, ell_thread)
{
    launch_for_any_format(*p, run->stream);
}

WT_CONFIGURE(spmv, any_thread)
{
    WT_TWIN(csr_thread);
}

WT_GPU_VARIANT(spmv, any_thread)
{
    launch_for_any_format(*p, run->stream);
}
