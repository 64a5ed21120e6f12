// The GPU variants of text_udf.c.
#include "text_udf.h"

constexpr int BLOCK = 256;
constexpr int LANES = 8;

static __global__ void text_lower(text_udf p)
{
    if (wt_thread() < p.size) {
        p.lowered[wt_thread()] = lower(p.text[wt_thread()]);
    }
}

template <void step(const text_udf *, int64_t)> static __global__ void text_each_row(text_udf p)
{
    if (wt_thread() < p.n) {
        step(&p, wt_thread());
    }
}

WT_CONFIGURE(text_udf, launches)
{
    declare_columns(p, run);
}

WT_GPU_VARIANT(text_udf, launches)
{
    text_lower<<<wt_blocks(p->size, BLOCK), BLOCK, 0, run->stream>>>(*p);
    text_each_row<find_in_row><<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
    text_each_row<hide_in_row><<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
}

WT_GPU_VARIANT(text_udf, one_kernel)
{
    text_each_row<redact_row><<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
}

static __global__ void text_lanes(text_udf p)
{
    // Lanes past the last row get an empty one, and still take part in the shuffles.
    const int64_t row = wt_thread() / LANES;
    const int32_t start = p.offsets[wt_min(row, p.n)];
    const int32_t end = p.offsets[wt_min(row + 1, p.n)];
    const int32_t own = start + static_cast<int32_t>(threadIdx.x % LANES);

    int32_t sign = INT32_MAX;
    for (int32_t i = own; i < end && sign == INT32_MAX; i += LANES) {
        sign = p.text[i] == '@' ? i : sign;
    }
    for (int distance = LANES / 2; distance > 0; distance /= 2) {
        sign = min(sign, __shfl_xor_sync(~0U, sign, distance));
    }
    for (int32_t i = own; i < end; i += LANES) {
        p.redacted[i] = hide(lower(p.text[i]), i, start, sign == INT32_MAX ? start : sign);
    }
}

WT_GPU_VARIANT(text_udf, lanes)
{
    text_lanes<<<wt_blocks(p->n, BLOCK / LANES), BLOCK, 0, run->stream>>>(*p);
}
