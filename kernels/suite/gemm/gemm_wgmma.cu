// gemm on Hopper's tensor cores, which mma fills only to about two thirds.
//
// A block stays on its SM and takes tile after tile. One thread has the tensor memory accelerator
// copy slices of A and B into a ring, and so runs ahead even into the next tile. Two warpgroups, of
// four warps each, multiply straight from the ring. Each stage has a barrier that says when it is
// full, and one that says when it is free.
#include "gemm_tensor.cuh"

#include <cuda.h>

#if !defined(__CUDA_ARCH__) || defined(__CUDA_ARCH_FEAT_SM90_ALL)
#define HAS_WGMMA
#endif

constexpr int MULTIPLYING_WARPS = TILE_ROWS / MMA_ROWS;
constexpr int BLOCK = (MULTIPLYING_WARPS + 1) * WARP;

// The copies swizzle rows of 128 bytes in groups of eight, by their address, and wgmma undoes that.
constexpr int SLICE_BYTES = 128;
constexpr int GROUP_BYTES = 8 * SLICE_BYTES;
constexpr int STAGE_BYTES = (TILE_ROWS + TILE_COLUMNS) * SLICE_BYTES;
constexpr int STAGES = 4;
constexpr int BARRIER_BYTES = 8;
constexpr int SHARED_BYTES = GROUP_BYTES + STAGES * (STAGE_BYTES + 2 * BARRIER_BYTES);

struct tensor_maps {
    CUtensorMap a;
    CUtensorMap b;
};

#ifdef HAS_WGMMA

// Addresses in shared memory. A turn counts the slices that the block has taken so far.
struct ring {
    uint32_t start;

    __device__ uint32_t stage(unsigned turn) const
    {
        return start + turn % STAGES * STAGE_BYTES;
    }

    __device__ uint32_t full(unsigned turn) const
    {
        return start + STAGES * STAGE_BYTES + turn % STAGES * BARRIER_BYTES;
    }

    __device__ uint32_t free(unsigned turn) const
    {
        return full(turn) + STAGES * BARRIER_BYTES;
    }
};

static __device__ void open_barriers(ring stages)
{
    for (int i = 0; i < STAGES; i++) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" : : "r"(stages.full(i)) : "memory");
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
                     :
                     : "r"(stages.free(i)), "n"(MULTIPLYING_WARPS)
                     : "memory");
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// A barrier completes once in each lap of the ring.
static __device__ void await(uint32_t barrier, unsigned turn)
{
    uint32_t has_completed = 0;
    while (!has_completed) {
        asm volatile("{ .reg .pred done;"
                     "mbarrier.try_wait.parity.shared::cta.b64 done, [%1], %2;"
                     "selp.b32 %0, 1, 0, done; }"
                     : "=r"(has_completed)
                     : "r"(barrier), "r"(turn / STAGES % 2)
                     : "memory");
    }
}

// What lies past the matrix's edges arrives as zeros, and counts toward the barrier's bytes.
static __device__ void copy_box(uint32_t to, const CUtensorMap *map, int byte, int row,
                                uint32_t barrier)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%2, %3}], [%4];"
                 :
                 : "r"(to), "l"(map), "r"(byte), "r"(row), "r"(barrier)
                 : "memory");
}

static __device__ void copy_tiles(const gemm &p, const tensor_maps &maps, ring stages)
{
    unsigned turn = 0;
    for (int tile = blockIdx.x; tile < tile_count(p); tile += gridDim.x) {
        const corner at = corner_of(p, tile);
        for (int byte = 0; byte < p.depth * p.size; byte += SLICE_BYTES, turn++) {
            if (turn >= STAGES) {
                await(stages.free(turn), turn - STAGES);
            }
            const uint32_t full = stages.full(turn);
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                         :
                         : "r"(full), "n"(STAGE_BYTES)
                         : "memory");
            copy_box(stages.stage(turn), &maps.a, byte, at.top, full);
            copy_box(stages.stage(turn) + TILE_ROWS * SLICE_BYTES, &maps.b, byte, at.left, full);
        }
    }
}

// Its fields count 16 bytes: the start, a step along k that this swizzle ignores, and the step
// between groups of rows. The top bits name the swizzle.
static __device__ uint64_t descriptor(uint32_t address)
{
    return (address & 0x3ffff) / 16 | 1ULL << 16 | uint64_t{GROUP_BYTES / 16} << 32 | 1ULL << 62;
}

using tile_sums = float[TILE_COLUMNS / MMA_COLUMNS][4];

#define SUM_NAMES                                                                                  \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "                       \
    "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "             \
    "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "             \
    "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, "             \
    "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "             \
    "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, "             \
    "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, " \
    "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define SUMS_4(i) "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 1), SUMS_4(i + 2), SUMS_4(i + 3)
#define SUMS_64(i) SUMS_16(i), SUMS_16(i + 4), SUMS_16(i + 8), SUMS_16(i + 12)
#define SUMS SUMS_64(0), SUMS_64(16)

// The ones keep the old sums and the signs of A and B. Only 16-bit types could be transposed.
#define WGMMA(shape_and_types, transposes)                                                         \
    asm volatile("wgmma.mma_async.sync.aligned." shape_and_types " {" SUM_NAMES                    \
                 "}, %128, %129, 1, 1, 1" transposes ";"                                           \
                 : SUMS                                                                            \
                 : "l"(descriptor(a)), "l"(descriptor(b))                                          \
                 : "memory")

// Starts to add 64 rows of A times the tile's rows of B. Each warp holds 16 rows of the sums.
template <tensor_type TYPE>
static __device__ __forceinline__ void start_slice(tile_sums &sums, uint32_t a, uint32_t b)
{
    asm volatile("wgmma.fence.sync.aligned;" : SUMS : : "memory");
#pragma unroll
    for (int step = 0; step < SLICE_BYTES / MMA_BYTES; step++, a += MMA_BYTES, b += MMA_BYTES) {
        if constexpr (TYPE == tensor_type::tf32) {
            WGMMA("m64n256k8.f32.tf32.tf32", "");
        } else if constexpr (TYPE == tensor_type::fp16) {
            WGMMA("m64n256k16.f32.f16.f16", ", 0, 0");
        } else {
            WGMMA("m64n256k16.f32.bf16.bf16", ", 0, 0");
        }
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for all but the last PENDING slices, and frees the stage of `turn`. Naming the sums keeps
// the compiler from reading them any earlier.
template <int PENDING>
static __device__ __forceinline__ void finish_slice(tile_sums &sums, ring stages, unsigned turn)
{
    asm volatile("wgmma.wait_group.sync.aligned %128;" : SUMS : "n"(PENDING) : "memory");
    if (threadIdx.x % WARP == 0) {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];"
                     :
                     : "r"(stages.free(turn))
                     : "memory");
    }
    __syncwarp();
}

template <tensor_type TYPE>
static __device__ __forceinline__ void multiply_tiles(const gemm &p, ring stages, int warp)
{
    constexpr int GROUP_WARPS = 4;
    const int own_rows = warp / GROUP_WARPS * GROUP_WARPS * MMA_ROWS * SLICE_BYTES;
    const int slices = pieces(p.depth * p.size, SLICE_BYTES);
    unsigned turn = 0;
    for (int tile = blockIdx.x; tile < tile_count(p); tile += gridDim.x) {
        tile_sums sums = {};
        for (int slice = 0; slice < slices; slice++, turn++) {
            await(stages.full(turn), turn);
            __syncwarp();
            start_slice<TYPE>(sums, stages.stage(turn) + own_rows,
                              stages.stage(turn) + TILE_ROWS * SLICE_BYTES);
            if (slice > 0) {
                finish_slice<1>(sums, stages, turn - 1);
            }
        }
        finish_slice<0>(sums, stages, turn - 1);
        const corner at = corner_of(p, tile);
        store_sums(p, at.top + warp * MMA_ROWS, at.left, sums);
    }
}

#endif

template <tensor_type TYPE>
static __global__ void __launch_bounds__(BLOCK, 1)
    gemm_wgmma(const __grid_constant__ tensor_maps maps, gemm p)
{
#ifdef HAS_WGMMA
    extern __shared__ char wgmma_ring[];
    const uint32_t unaligned = __cvta_generic_to_shared(wgmma_ring);
    const ring stages = {(unaligned + GROUP_BYTES - 1) / GROUP_BYTES * GROUP_BYTES};
    if (threadIdx.x == 0) {
        open_barriers(stages);
    }
    __syncthreads();

    // The shuffle shows the compiler that a warp's lanes agree.
    const int warp = __shfl_sync(~0U, threadIdx.x / WARP, 0);
    if (warp < MULTIPLYING_WARPS) {
        multiply_tiles<TYPE>(p, stages, warp);
    } else if (threadIdx.x % WARP == 0) {
        copy_tiles(p, maps, stages);
    }
#else
    __trap();
#endif
}

struct wgmma_plan {
    tensor_maps maps;
    int multiprocessors;
};

// The runtime hands out the driver's function, so that the link needs no driver.
static decltype(&cuTensorMapEncodeTiled) find_encoder(wt_run *run)
{
    const char *name = "cuTensorMapEncodeTiled";
    void *function = nullptr;
#if CUDART_VERSION >= 12050
    wt_cuda_ok(run, cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
#else
    wt_cuda_ok(run, cudaGetDriverEntryPoint(name, &function, cudaEnableDefault));
#endif
    if (!function) {
        wt_fail(run, "the driver has no %s", name);
    }
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
}

static void describe(const gemm *p, wt_run *run, const void *matrix, int64_t rows,
                     cuuint32_t box_rows, CUtensorMap *map)
{
    const auto encode = find_encoder(run);
    if (!encode || rows == 0) { // an empty matrix can have no map, and needs none
        return;
    }
    const cuuint64_t extents[] = {cuuint64_t(p->depth * p->size), cuuint64_t(rows)};
    const cuuint64_t stride = p->stride * p->size;
    const cuuint32_t box[] = {SLICE_BYTES, box_rows};
    const cuuint32_t steps[] = {1, 1};
    const CUresult result =
        encode(map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, const_cast<void *>(matrix), extents, &stride,
               box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
               CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (result != CUDA_SUCCESS) {
        wt_fail(run, "cuTensorMapEncodeTiled gave error %d", result);
    }
}

WT_CONFIGURE(gemm, wgmma)
{
    declare_tensor_cores(p, run);
}

WT_SETUP(gemm, wgmma)
{
    if (compute_capability(run) != 90) {
        return wt_skip(run, "only compute capability 9.0 has wgmma");
    }
    auto *s = new wgmma_plan{};
    run->state = s;
    describe(p, run, p->a, p->rows, TILE_ROWS, &s->maps.a);
    describe(p, run, p->b, p->columns, TILE_COLUMNS, &s->maps.b);
    int device = 0;
    wt_cuda_ok(run, cudaGetDevice(&device));
    wt_cuda_ok(run,
               cudaDeviceGetAttribute(&s->multiprocessors, cudaDevAttrMultiProcessorCount, device));
    with_tensor_type(p, [=](auto type) {
        wt_cuda_ok(run,
                   cudaFuncSetAttribute(gemm_wgmma<type.value>,
                                        cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES));
    });
}

WT_GPU_VARIANT(gemm, wgmma)
{
    const auto *s = static_cast<wgmma_plan *>(run->state);
    const unsigned blocks = wt_blocks(wt_min(tile_count(*p), s->multiprocessors), 1);
    with_tensor_type(p, [=](auto type) {
        gemm_wgmma<type.value><<<blocks, BLOCK, SHARED_BYTES, run->stream>>>(s->maps, *p);
    });
}

WT_TEARDOWN(gemm, wgmma)
{
    delete static_cast<wgmma_plan *>(run->state);
}
