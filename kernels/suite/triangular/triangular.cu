// The GPU variants of triangular.c.
#include "triangular.h"

constexpr int BLOCK = 128;

static __global__ void triangular_square(triangular p)
{
    if (wt_thread() < blockIdx.y) {
        store_gap(&p, blockIdx.y, wt_thread());
    }
}

WT_GPU_VARIANT(triangular, square)
{
    triangular_square<<<dim3(wt_blocks(p->n, BLOCK), p->n), BLOCK, 0, run->stream>>>(*p);
}

static __global__ void triangular_pairs(triangular p)
{
    const int64_t pair = wt_thread();
    if (pair >= pairs_before(p.n)) {
        return;
    }
    // A float's root can be one row off.
    auto i = static_cast<int64_t>(0.5F + sqrtf(0.25F + 2 * static_cast<float>(pair)));
    i += (pairs_before(i + 1) <= pair) - (pairs_before(i) > pair);
    store_gap(&p, i, pair - pairs_before(i));
}

WT_GPU_VARIANT(triangular, pairs)
{
    triangular_pairs<<<wt_blocks(pairs_before(p->n), BLOCK), BLOCK, 0, run->stream>>>(*p);
}

static __global__ void triangular_folded(triangular p)
{
    const int64_t short_row = blockIdx.y;
    const int64_t long_row = p.n - 1 - short_row;
    const int64_t j = wt_thread();
    if (j < long_row) {
        store_gap(&p, long_row, j);
    } else if (j < p.n - 1 && short_row != long_row) {
        store_gap(&p, short_row, j - long_row);
    }
}

WT_GPU_VARIANT(triangular, folded)
{
    const dim3 grid(wt_blocks(p->n - 1, BLOCK), wt_blocks(p->n, 2));
    triangular_folded<<<grid, BLOCK, 0, run->stream>>>(*p);
}
