// What gemm's two rungs on tensor cores share. They move rows as bytes, so that only the
// multiplying instruction depends on the precision.
#ifndef GEMM_TENSOR_CUH
#define GEMM_TENSOR_CUH

#include "gemm.h"
#include "tensor_cores.cuh"

#include <type_traits>

constexpr int WARP = 32;
constexpr int TILE_ROWS = 128;
constexpr int TILE_COLUMNS = 256;

static inline void declare_tensor_cores(const gemm *p, wt_run *run)
{
    if (!is_for_tensor_cores(p)) {
        wt_skip(run, "it takes tf32, fp16 and bf16");
    }
    WT_ARITHMETIC(p->precision);
}

// Calls `work` with the precision as a constant.
template <typename Work> void with_tensor_type(const gemm *p, Work work)
{
    if (p->format == GEMM_TF32) {
        work(std::integral_constant<tensor_type, tensor_type::tf32>{});
    } else if (p->format == GEMM_FP16) {
        work(std::integral_constant<tensor_type, tensor_type::fp16>{});
    } else {
        work(std::integral_constant<tensor_type, tensor_type::bf16>{});
    }
}

WT_INLINE int pieces(int64_t total, int piece)
{
    return static_cast<int>((total + piece - 1) / piece);
}

WT_INLINE int tile_count(const gemm &p)
{
    return pieces(p.rows, TILE_ROWS) * pieces(p.columns, TILE_COLUMNS);
}

struct corner {
    int top;
    int left;
};

// Tiles are numbered down a band of C and then across it. Those that run together then form a
// square, which shares the most of A and B in L2.
static __device__ corner corner_of(const gemm &p, int tile)
{
    constexpr int BAND = 16;
    const int in_band = BAND * pieces(p.columns, TILE_COLUMNS);
    const int above = tile / in_band * BAND;
    const int height = min(BAND, pieces(p.rows, TILE_ROWS) - above);
    return {(above + tile % in_band % height) * TILE_ROWS, tile % in_band / height * TILE_COLUMNS};
}

// Stores a warp's 16 rows by 8 COUNT columns, which it holds as mma leaves them.
template <int COUNT>
static __device__ __forceinline__ void store_sums(const gemm &p, int top, int left,
                                                  const float (&sums)[COUNT][4])
{
    const int column = left + threadIdx.x % 4 * 2;
    const int room = static_cast<int>(p.columns) - column;
    const bool is_in_pairs = p.columns % 2 == 0 && left + COUNT * MMA_COLUMNS <= p.columns;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const int row = top + threadIdx.x % WARP / 4 + half * 8;
        float *to = static_cast<float *>(p.c) + row * p.columns + column;
        if (row < p.rows && is_in_pairs) {
#pragma unroll
            for (int i = 0; i < COUNT; i++) {
                *reinterpret_cast<float2 *>(to + i * MMA_COLUMNS) =
                    make_float2(sums[i][2 * half], sums[i][2 * half + 1]);
            }
        } else if (row < p.rows) {
#pragma unroll
            for (int i = 0; i < 2 * COUNT; i++) {
                const int offset = i / 2 * MMA_COLUMNS + i % 2;
                if (offset < room) {
                    to[offset] = sums[i / 2][2 * half + i % 2];
                }
            }
        }
    }
}

#endif
