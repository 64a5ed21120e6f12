// Device functions. One that is missing here is a compile error in the kernel that wants it.
#ifndef FAKECUDA_INTRINSICS_HPP
#define FAKECUDA_INTRINSICS_HPP

namespace simulated
{

// Keeps a parameter out of deduction, so that it converts as with CUDA's plain overloads.
template <typename T> using Same = std::common_type_t<T>;

inline int lane()
{
    return static_cast<int>(simulated_position.lane);
}

// A source outside the caller's group of `width` lanes leaves it with its own value.
template <typename T> T shuffle(unsigned mask, T value, int source, int width)
{
    uint64_t values[warpSize];
    simulated_exchange(mask, bits_as<uint64_t>(value), values);

    const int base = lane() - lane() % width;
    return source >= base && source < base + width ? bits_as<T>(values[source]) : value;
}

template <typename T> unsigned lanes_offering(unsigned mask, T value, T wanted)
{
    uint64_t values[warpSize];
    const unsigned present = simulated_exchange(mask, bits_as<uint64_t>(value), values);

    unsigned lanes = 0;
    for (int i = 0; i < warpSize; i++) {
        lanes |= static_cast<unsigned>(values[i] == bits_as<uint64_t>(wanted)) << i;
    }
    return lanes & present;
}

// Fibers switch only where they wait, so a plain update is atomic.
template <typename T> T replace(T *address, Same<T> value)
{
    return std::exchange(*address, value);
}

} // namespace simulated

// ---- The block

inline void __syncthreads()
{
    simulated_barrier(0);
}

inline int __syncthreads_count(int predicate)
{
    return static_cast<int>(simulated_barrier(predicate));
}

inline int __syncthreads_or(int predicate)
{
    return simulated_barrier(predicate) != 0;
}

inline int __syncthreads_and(int predicate)
{
    return simulated_barrier(!predicate) == 0;
}

// ---- The warp

template <typename T> T __shfl_sync(unsigned mask, T value, int source, int width = warpSize)
{
    const int base = simulated::lane() - simulated::lane() % width;
    return simulated::shuffle(mask, value, base + (source & (width - 1)), width);
}

template <typename T> T __shfl_up_sync(unsigned mask, T value, int delta, int width = warpSize)
{
    return simulated::shuffle(mask, value, simulated::lane() - delta, width);
}

template <typename T> T __shfl_down_sync(unsigned mask, T value, int delta, int width = warpSize)
{
    return simulated::shuffle(mask, value, simulated::lane() + delta, width);
}

template <typename T> T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = warpSize)
{
    return simulated::shuffle(mask, value, simulated::lane() ^ flipped, width);
}

inline unsigned __ballot_sync(unsigned mask, int predicate)
{
    return simulated::lanes_offering(mask, predicate != 0, true);
}

inline int __any_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, predicate) != 0;
}

inline int __all_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, !predicate) == 0;
}

template <typename T> unsigned __match_any_sync(unsigned mask, T value)
{
    return simulated::lanes_offering(mask, value, value);
}

inline void __syncwarp(unsigned mask = ~0U)
{
    __ballot_sync(mask, 0);
}

// Lanes never run together here, which CUDA allows.
inline unsigned __activemask()
{
    return 1U << simulated::lane();
}

// ---- Memory

#define SIMULATED_ATOMIC(name, updated)                                                            \
    template <typename T> T name(T *address, simulated::Same<T> value)                             \
    {                                                                                              \
        const T old = *address;                                                                    \
        return simulated::replace(address, updated);                                               \
    }

SIMULATED_ATOMIC(atomicAdd, old + value)
SIMULATED_ATOMIC(atomicSub, old - value)
SIMULATED_ATOMIC(atomicMin, value < old ? value : old)
SIMULATED_ATOMIC(atomicMax, value > old ? value : old)
SIMULATED_ATOMIC(atomicAnd, (old & value))
SIMULATED_ATOMIC(atomicOr, old | value)
SIMULATED_ATOMIC(atomicXor, old ^ value)
SIMULATED_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
SIMULATED_ATOMIC(atomicExch, value)

template <typename T> T atomicCAS(T *address, simulated::Same<T> expected, simulated::Same<T> value)
{
    return simulated::replace(address, *address == expected ? value : *address);
}

template <typename T> T __ldg(const T *address)
{
    return *address;
}

#define __ldcs __ldg
#define __ldcg __ldg
#define __threadfence() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define __threadfence_block __threadfence

// ---- Time and faults. The simulated clock runs at 1 GHz.

#define clock64() static_cast<long long>(simulated_timer())
#define __nanosleep simulated_sleep
#define __trap() simulated_fault(cudaErrorLaunchFailure)

// ---- Arithmetic

#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __expf expf
#define __logf logf
#define __fmaf_rn fmaf

constexpr auto __float_as_int = simulated::bits_as<int, float>;
constexpr auto __float_as_uint = simulated::bits_as<unsigned, float>;
constexpr auto __int_as_float = simulated::bits_as<float, int>;
constexpr auto __uint_as_float = simulated::bits_as<float, unsigned>;

inline int __clz(int value)
{
    return value ? __builtin_clz(static_cast<unsigned>(value)) : 32;
}

inline unsigned __vabsdiffu4(unsigned a, unsigned b)
{
    unsigned gaps = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        const int gap = static_cast<int>(a >> shift & 0xff) - static_cast<int>(b >> shift & 0xff);
        gaps |= static_cast<unsigned>(abs(gap)) << shift;
    }
    return gaps;
}

inline unsigned __dp4a(unsigned a, unsigned b, unsigned total)
{
    for (int shift = 0; shift < 32; shift += 8) {
        total += (a >> shift & 0xff) * (b >> shift & 0xff);
    }
    return total;
}

inline float rsqrtf(float value)
{
    return 1 / sqrtf(value);
}

template <typename A, typename B> std::common_type_t<A, B> min(A a, B b)
{
    return b < a ? b : a;
}

template <typename A, typename B> std::common_type_t<A, B> max(A a, B b)
{
    return a < b ? b : a;
}

#endif
