// A warp's product on tensor cores, and which cards have it. gemm uses this too.
#ifndef TENSOR_CORES_CUH
#define TENSOR_CORES_CUH

#include "warptrend.h"

// Device code must compile for every card, and the host's pass over it has no architecture.
#ifdef __CUDA_ARCH__
#define COMPILED_FOR(capability) (__CUDA_ARCH__ >= 10 * (capability))
#else
#define COMPILED_FOR(capability) 1
#endif

enum class tensor_type { tf32, fp16, bf16, fp8 };

// Such as 89 for 8.9, or 0 after an error.
static inline int compute_capability(wt_run *run)
{
    int device = 0;
    int major = 0;
    int minor = 0;
    if (wt_cuda_ok(run, cudaGetDevice(&device))) {
        wt_cuda_ok(run, cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
        wt_cuda_ok(run, cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device));
    }
    return 10 * major + minor;
}

// Skips the case unless the card has tensor cores for this kind of arithmetic.
static inline bool needs_tensor_cores(wt_run *run, const char *kind)
{
    const int needed = strcmp(kind, "fp8") == 0 ? 89 : strcmp(kind, "fp16") == 0 ? 75 : 80;
    const int found = compute_capability(run);
    if (found < needed) {
        wt_skip(run, "tensor cores for %s need compute capability %d.%d, and this GPU has %d.%d",
                kind, needed / 10, needed % 10, found / 10, found % 10);
    }
    return found >= needed;
}

// One product is 16 rows of A by 8 rows of B, each 32 bytes deep, whatever the type.
constexpr int MMA_ROWS = 16;
constexpr int MMA_COLUMNS = 8;
constexpr int MMA_BYTES = 32;

#define MMA(shape, type)                                                                           \
    asm volatile("mma.sync.aligned." shape ".row.col.f32." type "." type ".f32 "                   \
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                 \
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                                  \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

// Adds A B^T to C. With g = lane / 4 and t = lane % 4, a lane holds these 32-bit words:
//   a: word t of rows g and g + 8, then word t + 4 of the same rows
//   b: words t and t + 4 of row g
//   c: columns 2t and 2t + 1 of row g, then of row g + 8
template <tensor_type TYPE>
static __device__ __forceinline__ void mma(float (&c)[4], const uint32_t *a, const uint32_t *b)
{
    if constexpr (TYPE == tensor_type::tf32 && COMPILED_FOR(80)) {
        MMA("m16n8k8", "tf32");
    } else if constexpr (TYPE == tensor_type::bf16 && COMPILED_FOR(80)) {
        MMA("m16n8k16", "bf16");
    } else if constexpr (TYPE == tensor_type::fp8 && COMPILED_FOR(89)) {
        MMA("m16n8k32", "e4m3");
    } else if constexpr (TYPE == tensor_type::fp16 && COMPILED_FOR(80)) {
        MMA("m16n8k16", "f16");
    } else if constexpr (TYPE == tensor_type::fp16 && COMPILED_FOR(75)) {
        for (int half = 0; half < 2; half++) {
            asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                         "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                         : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                         : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(b[half]));
        }
    } else {
        __trap();
    }
}

#undef MMA

#endif
