// The limits of tensor cores: a product C = A B^T with about n elements, in each type.
//
// A and B repeat a small patch, so one variant can keep them in registers and the reference is
// quick. They hold only zeros and ones. Sums are then exact, even in the short accumulators of
// fp8, and the card draws less power than real data would, so that no real kernel is faster.
#include "ceilings_tensor.cuh"

#include "ceilings.h"

constexpr int WARP = 32;
constexpr int BLOCK = 128;
constexpr int64_t MOST_DEPTH = 8192; // fp8 sums keep 14 bits

static void choose_type(ceilings_tensor *p)
{
    const struct {
        const char *name;
        tensor_type type;
        int size;
        uint32_t one;
    } types[] = {
        {"tf32", tensor_type::tf32, 4, 0x3f800000},
        {"fp16", tensor_type::fp16, 2, 0x3c00},
        {"bf16", tensor_type::bf16, 2, 0x3f80},
        {"fp8", tensor_type::fp8, 1, 0x38},
    };
    for (const auto &type : types) {
        if (strcmp(p->limit, type.name) == 0) {
            p->type = type.type;
            p->size = type.size;
            p->one = type.one;
        }
    }
}

WT_BENCHMARK(ceilings_tensor)
{
    WT_AXIS_TEXT(limit, TENSOR_LIMITS, PLAIN_LIMITS);
    WT_AXIS(n, 1 << 26);
    choose_type(p);
    if (p->size == 0) {
        wt_skip(run, "it is no limit of tensor cores");
        return;
    }
    p->side = int64_t{PATCH} * wt_blocks(static_cast<int64_t>(sqrt(fmax(p->n, 0))), PATCH);
    p->depth = wt_min(p->side, MOST_DEPTH);
    WT_INPUT(a, PATCH * MMA_BYTES);
    WT_INPUT(b, PATCH * MMA_BYTES);
    WT_RANGE(a, 0, 2);
    WT_RANGE(b, 0, 2);
    WT_OUTPUT(c, p->side * p->side);
    WT_TOLERANCE(c, 0, 0);
    WT_WORK(4.0 * p->side * p->side, 2.0 * p->side * p->side * p->depth);
    WT_ARITHMETIC(p->limit);

    WT_CHECK_CASE("part of a block", "limit=fp16,n=9000");
}

WT_REFERENCE(ceilings_tensor)
{
    const int patch_depth = MMA_BYTES / p->size;
    for (int64_t i = 0; i < p->side; i++) {
        float *row = p->c + i * p->side;
        for (int j = 0; j < PATCH; j++) {
            for (int k = 0; k < patch_depth; k++) {
                row[j] += p->a[i % PATCH * MMA_BYTES + k] * p->b[j * MMA_BYTES + k];
            }
            row[j] *= p->depth / patch_depth;
        }
        for (int64_t j = PATCH; j < p->side; j += PATCH) {
            memcpy(row + j, row, PATCH * sizeof *row);
        }
    }
}

// A warp makes one patch of C from eight chains, whose operands differ so that none is merged.
template <tensor_type TYPE> static __global__ void ceilings_mma(ceilings_tensor p)
{
    constexpr int DOWN = PATCH / MMA_ROWS;
    constexpr int ACROSS = PATCH / MMA_COLUMNS;
    const int64_t patch = wt_thread() / WARP;
    const int64_t per_side = p.side / PATCH;
    if (patch >= per_side * per_side) {
        return;
    }
    const int g = threadIdx.x % WARP / 4;
    const int t = threadIdx.x % 4;
    uint32_t a[DOWN][4];
    uint32_t b[ACROSS][2];
#pragma unroll
    for (int i = 0; i < 8; i++) {
        a[i / 4][i % 4] = patch_word(p, p.a, i / 4 * MMA_ROWS + i % 2 * 8 + g, i % 4 / 2 * 4 + t);
        b[i / 2][i % 2] = patch_word(p, p.b, i / 2 * MMA_COLUMNS + g, i % 2 * 4 + t);
    }

    float c[DOWN * ACROSS][4] = {};
    const int steps = static_cast<int>(p.depth) * p.size / MMA_BYTES;
#pragma unroll 8
    for (int step = 0; step < steps; step++) {
#pragma unroll
        for (int i = 0; i < DOWN * ACROSS; i++) {
            mma<TYPE>(c[i], a[i / ACROSS], b[i % ACROSS]);
        }
    }

    float *corner =
        p.c + (patch / per_side * PATCH + g) * p.side + patch % per_side * PATCH + 2 * t;
#pragma unroll
    for (int i = 0; i < DOWN * ACROSS; i++) {
        float *upper = corner + i / ACROSS * MMA_ROWS * p.side + i % ACROSS * MMA_COLUMNS;
        *reinterpret_cast<float2 *>(upper) = make_float2(c[i][0], c[i][1]);
        *reinterpret_cast<float2 *>(upper + 8 * p.side) = make_float2(c[i][2], c[i][3]);
    }
}

WT_SETUP(ceilings_tensor, mma)
{
    // On Hopper and its successors in data centres, the assembler turns these into fp16 products
    // and lifts them out of the loop, so the rate would be false.
    const int capability = compute_capability(run);
    if (needs_tensor_cores(run, p->limit) && p->type == tensor_type::fp8 && capability >= 90 &&
        capability < 120) {
        wt_skip(run, "this GPU only emulates mma for fp8, so its ceiling comes from cublas");
    }
}

WT_GPU_VARIANT(ceilings_tensor, mma)
{
    const unsigned blocks = wt_blocks(p->side * p->side, PATCH * PATCH * BLOCK / WARP);
    switch (p->type) {
    case tensor_type::tf32:
        return ceilings_mma<tensor_type::tf32><<<blocks, BLOCK, 0, run->stream>>>(*p);
    case tensor_type::fp16:
        return ceilings_mma<tensor_type::fp16><<<blocks, BLOCK, 0, run->stream>>>(*p);
    case tensor_type::bf16:
        return ceilings_mma<tensor_type::bf16><<<blocks, BLOCK, 0, run->stream>>>(*p);
    case tensor_type::fp8:
        return ceilings_mma<tensor_type::fp8><<<blocks, BLOCK, 0, run->stream>>>(*p);
    }
}
