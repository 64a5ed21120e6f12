// gemm on tensor cores, for Ampere and later. Eight warps each sum 64 by 64 elements of a tile.
// Slices of A and B travel through a ring in shared memory, three ahead of the one in use, and
// from there to registers, one step ahead of the products.
#include "gemm_tensor.cuh"

constexpr int PART = 64; // the side of a warp's part of the tile
constexpr int BLOCK = TILE_ROWS / PART * (TILE_COLUMNS / PART) * WARP;

// A stage holds a slice of the tile's rows of A, and then of B. The ring fits in the 99 KiB that
// a block gets on the smaller cards.
constexpr int SLICE_BYTES = 2 * MMA_BYTES;
constexpr int STAGE_BYTES = (TILE_ROWS + TILE_COLUMNS) * SLICE_BYTES;
constexpr int STAGES = 4;

#if COMPILED_FOR(80)

constexpr int DOWN = PART / MMA_ROWS;
constexpr int ACROSS = PART / MMA_COLUMNS;

constexpr int CHUNK = 16; // the bytes of one copy, and of one row of ldmatrix
constexpr int CHUNKS = SLICE_BYTES / CHUNK;
constexpr int ROWS_AT_ONCE = BLOCK / CHUNKS;
constexpr int COPIES = (TILE_ROWS + TILE_COLUMNS) / ROWS_AT_ONCE;

// ldmatrix reads one chunk from each of eight rows. This swizzle puts those in different banks.
static __device__ uint32_t offset_in_stage(int row, int chunk)
{
    return row * SLICE_BYTES + (chunk ^ row / 2 % CHUNKS) * CHUNK;
}

// A thread copies the same chunk of the same rows, slice after slice.
struct copier {
    const char *rows[COPIES];
    int row_bytes;

    // Rows past the edge repeat the last one. Their sums are never stored.
    __device__ copier(const gemm &p, corner at) : row_bytes(static_cast<int>(p.depth * p.size))
    {
#pragma unroll
        for (int i = 0; i < COPIES; i++) {
            const int row = threadIdx.x / CHUNKS + i * ROWS_AT_ONCE;
            const bool is_a = i < TILE_ROWS / ROWS_AT_ONCE;
            const int64_t index = is_a ? wt_min(at.top + row, p.rows - 1)
                                       : wt_min(at.left + row - TILE_ROWS, p.columns - 1);
            rows[i] = static_cast<const char *>(is_a ? p.a : p.b) + index * p.stride * p.size;
        }
    }

    // The copy makes up with zeros for what lies past the end of a row.
    __device__ void start(uint32_t ring, int slice) const
    {
        const int offset = slice * SLICE_BYTES + threadIdx.x % CHUNKS * CHUNK;
        const int bytes = max(0, min(CHUNK, row_bytes - offset));
        const uint32_t to = ring + slice % STAGES * STAGE_BYTES +
                            offset_in_stage(threadIdx.x / CHUNKS, threadIdx.x % CHUNKS);
#pragma unroll
        for (int i = 0; i < COPIES; i++) {
            asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                         :
                         : "r"(to + i * ROWS_AT_ONCE * SLICE_BYTES),
                           "l"(__cvta_generic_to_global(rows[i] + (bytes > 0 ? offset : 0))),
                           "r"(bytes)
                         : "memory");
        }
        asm volatile("cp.async.commit_group;" ::: "memory");
    }
};

// Waits until the block has all but the last PENDING slices that were started.
template <int PENDING> static __device__ void await_slices()
{
    asm volatile("cp.async.wait_group %0;" : : "n"(PENDING) : "memory");
    __syncthreads();
}

// Four matrices of 8 rows by one chunk. Lanes 8i to 8i + 7 name the rows of matrix i.
static __device__ void load_matrices(uint32_t *words, uint32_t address)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
}

// What a warp needs for one step, which is half of a slice.
struct operands {
    uint32_t a[4 * DOWN];
    uint32_t b[2 * ACROSS];

    __device__ void load(uint32_t ring, corner part, int slice, int step)
    {
        const int lane = threadIdx.x % WARP;
        const uint32_t stage = ring + slice % STAGES * STAGE_BYTES;
        const uint32_t of_a = offset_in_stage(part.top + lane % 16, 2 * step + lane / 16);
        const uint32_t of_b = offset_in_stage(TILE_ROWS + part.left + lane / 16 * 8 + lane % 8,
                                              2 * step + lane / 8 % 2);
#pragma unroll
        for (int i = 0; i < PART / 16; i++) {
            load_matrices(a + 4 * i, stage + of_a + i * 16 * SLICE_BYTES);
            load_matrices(b + 4 * i, stage + of_b + i * 16 * SLICE_BYTES);
        }
    }

    template <tensor_type TYPE> __device__ void multiply(float (&sums)[DOWN][ACROSS][4]) const
    {
#pragma unroll
        for (int i = 0; i < DOWN * ACROSS; i++) {
            mma<TYPE>(sums[i / ACROSS][i % ACROSS], a + i / ACROSS * 4, b + i % ACROSS * 2);
        }
    }
};

template <tensor_type TYPE> static __device__ void multiply_tile(const gemm &p, uint32_t ring)
{
    const corner at = corner_of(p, blockIdx.x);
    const int warp = threadIdx.x / WARP;
    const corner part = {warp % (TILE_ROWS / PART) * PART, warp / (TILE_ROWS / PART) * PART};
    const copier copies(p, at);
#pragma unroll
    for (int slice = 0; slice < STAGES - 1; slice++) {
        copies.start(ring, slice);
    }
    await_slices<STAGES - 2>();

    float sums[DOWN][ACROSS][4] = {};
    operands first;
    operands second;
    first.load(ring, part, 0, 0);
    const int slices = pieces(copies.row_bytes, SLICE_BYTES);
    for (int slice = 0; slice < slices; slice++) {
        second.load(ring, part, slice, 1);
        // Into the stage of the slice before, which every warp had read by the last barrier.
        copies.start(ring, slice + STAGES - 1);
        first.multiply<TYPE>(sums);
        await_slices<STAGES - 2>();
        first.load(ring, part, slice + 1, 0);
        second.multiply<TYPE>(sums);
    }
    await_slices<0>();

#pragma unroll
    for (int i = 0; i < DOWN; i++) {
        store_sums(p, at.top + part.top + i * MMA_ROWS, at.left + part.left, sums[i]);
    }
}

#endif

template <tensor_type TYPE> static __global__ void __launch_bounds__(BLOCK, 1) gemm_mma(gemm p)
{
#if COMPILED_FOR(80)
    extern __shared__ __align__(128) char mma_ring[];
    if (blockIdx.x < tile_count(p)) {
        multiply_tile<TYPE>(p, __cvta_generic_to_shared(mma_ring));
    }
#else
    __trap();
#endif
}

WT_CONFIGURE(gemm, mma)
{
    declare_tensor_cores(p, run);
}

WT_SETUP(gemm, mma)
{
    if (compute_capability(run) < 80) {
        return wt_skip(run, "its asynchronous copies need compute capability 8.0");
    }
    with_tensor_type(p, [=](auto type) {
        wt_cuda_ok(run, cudaFuncSetAttribute(gemm_mma<type.value>,
                                             cudaFuncAttributeMaxDynamicSharedMemorySize,
                                             STAGES * STAGE_BYTES));
    });
}

WT_GPU_VARIANT(gemm, mma)
{
    const unsigned blocks = wt_blocks(tile_count(*p), 1);
    with_tensor_type(p, [=](auto type) {
        gemm_mma<type.value><<<blocks, BLOCK, STAGES * STAGE_BYTES, run->stream>>>(*p);
    });
}
