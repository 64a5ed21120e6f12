// The instructions that ptx.js calls, each under the name of its opcode.
#ifndef FAKECUDA_PTX_HPP
#define FAKECUDA_PTX_HPP

#include "simulated_ptx.h"

#define __cvta_generic_to_shared simulated_shared_address
#define __cvta_generic_to_global reinterpret_cast<size_t>

namespace simulated::ptx
{

// An operand in braces, and the operand `_`.
template <typename T, int N> struct Vector {
    T *items[N];
};

template <typename T, typename... Others> auto vector(T &&first, Others &&...others)
{
    return Vector<std::remove_reference_t<T>, 1 + sizeof...(others)>{{&first, &others...}};
}

constexpr struct Sink {
} sink;

inline void selp_b32(uint32_t &result, uint32_t if_true, uint32_t if_false, bool predicate)
{
    result = predicate ? if_true : if_false;
}

// ---- A warp's products

template <typename A, typename B>
void mma(simulated_type type, Vector<float, 4> d, Vector<A, 4> a, Vector<B, 2> b,
         Vector<float, 4> c)
{
    struct simulated_mma own = {{*a.items[0], *a.items[1], *a.items[2], *a.items[3]},
                                {*b.items[0], *b.items[1]},
                                {*c.items[0], *c.items[1], *c.items[2], *c.items[3]}};
    simulated_mma(type, &own);
    for (int i = 0; i < 4; i++) {
        *d.items[i] = own.sums[i];
    }
}

#define SIMULATED_MMA(shape, type)                                                                 \
    template <typename... Operands>                                                                \
    void mma_sync_aligned_##shape##_row_col_f32_##type##_##type##_f32(Operands... operands)        \
    {                                                                                              \
        mma(SIMULATED_##type, operands...);                                                        \
    }

SIMULATED_MMA(m16n8k8, tf32)
SIMULATED_MMA(m16n8k16, f16)
SIMULATED_MMA(m16n8k16, bf16)
SIMULATED_MMA(m16n8k32, e4m3)

// Turing's shape has the first half of the registers.
template <typename D, typename A, typename B>
void mma_sync_aligned_m16n8k8_row_col_f32_f16_f16_f32(D d, Vector<A, 2> a, Vector<B, 1> b, D c)
{
    A none = 0;
    mma(SIMULATED_f16, d, vector(*a.items[0], *a.items[1], none, none), vector(*b.items[0], none),
        c);
}

inline void ldmatrix_sync_aligned_m8n8_x4_shared_b16(Vector<uint32_t, 4> to, uint32_t address)
{
    uint32_t words[4];
    simulated_load_matrices(address, words);
    for (int i = 0; i < 4; i++) {
        *to.items[i] = words[i];
    }
}

// ---- A warpgroup's products, without scaling or transposing

inline void wgmma(simulated_type type, const Vector<float, 128> &sums, uint64_t a, uint64_t b,
                  bool is_plain)
{
    for (int i = 0; i < 128; i++) {
        is_plain &= sums.items[i] == sums.items[0] + i;
    }
    if (!is_plain) {
        simulated_fault(cudaErrorNotSupported);
    }
    simulated_wgmma(type, sums.items[0], 128, a, b);
}

#define SIMULATED_WGMMA(shape, type)                                                               \
    inline void wgmma_mma_async_sync_aligned_##shape##_f32_##type##_##type(                        \
        const Vector<float, 128> &sums, uint64_t a, uint64_t b, int scale_d, int scale_a,          \
        int scale_b, int transposes_a = 0, int transposes_b = 0)                                   \
    {                                                                                              \
        wgmma(SIMULATED_##type, sums, a, b,                                                        \
              scale_d == 1 && scale_a == 1 && scale_b == 1 && !transposes_a && !transposes_b);     \
    }

SIMULATED_WGMMA(m64n256k8, tf32)
SIMULATED_WGMMA(m64n256k16, f16)
SIMULATED_WGMMA(m64n256k16, bf16)

constexpr auto wgmma_fence_sync_aligned = simulated_wgmma_fence;
constexpr auto wgmma_commit_group_sync_aligned = simulated_wgmma_commit;
constexpr auto wgmma_wait_group_sync_aligned = simulated_wgmma_wait;

// ---- Copies and their barriers

// With .cg, the size can only be 16.
inline void cp_async_cg_shared_global_L2_128B(uint32_t to, size_t from, int, unsigned read)
{
    simulated_copy(to, reinterpret_cast<const void *>(from), read);
}

constexpr auto cp_async_commit_group = simulated_copy_commit;
constexpr auto cp_async_wait_group = simulated_copy_wait;

inline void cp_async_bulk_tensor_2d_shared_cluster_global_tile_mbarrier_complete_tx_bytes(
    uint32_t to, const void *map, Vector<int, 2> at, uint32_t barrier)
{
    simulated_copy_box(to, map, *at.items[0], *at.items[1], barrier);
}

constexpr auto mbarrier_init_shared_cta_b64 = simulated_barrier_init;

inline void mbarrier_arrive_shared_cta_b64(Sink, uint32_t barrier)
{
    simulated_barrier_arrive(barrier, 0);
}

inline void mbarrier_arrive_expect_tx_shared_cta_b64(Sink, uint32_t barrier, int bytes)
{
    simulated_barrier_arrive(barrier, bytes);
}

inline void mbarrier_try_wait_parity_shared_cta_b64(bool &done, uint32_t barrier, unsigned parity)
{
    done = simulated_barrier_try(barrier, parity);
}

inline void fence_proxy_async_shared_cta()
{
}

} // namespace simulated::ptx

#endif
