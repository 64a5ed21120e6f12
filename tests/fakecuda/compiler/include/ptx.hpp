// The instructions that ptx.js calls, after the PTX ISA. Each has the name of its opcode.
#ifndef FAKECUDA_PTX_HPP
#define FAKECUDA_PTX_HPP

namespace simulated::ptx
{

// An operand in braces.
template <typename T, int N> struct Vector {
    T *items[N];

    T &operator[](int i) const
    {
        return *items[i];
    }
};

template <typename T, typename... Others> auto vector(T &&first, Others &&...others)
{
    return Vector<std::remove_reference_t<T>, 1 + sizeof...(others)>{{&first, &others...}};
}

// What the hardware leaves undefined ends the kernel.
inline void demand(bool condition, const char *rule)
{
    if (!condition) {
        fprintf(stderr, "fakecuda: %s\n", rule);
        simulated_fault(cudaErrorIllegalInstruction);
    }
}

inline void gather(uint64_t value, uint64_t (&values)[warpSize])
{
    demand(simulated_exchange(~0U, value, values) == ~0U, "an aligned instruction lacks a lane");
}

// ---- The types of tensor cores. `read` takes an element from the low bits of a word.

inline float small_float(uint32_t bits, int exponent_bits, int fraction_bits)
{
    const int fraction = bits & ((1 << fraction_bits) - 1);
    const int exponent = bits >> fraction_bits & ((1 << exponent_bits) - 1);
    const int bias = (1 << (exponent_bits - 1)) - 1;
    const float size = exponent ? ldexpf(fraction + (1 << fraction_bits), exponent - bias)
                                : ldexpf(fraction, 1 - bias);
    return ldexpf(bits >> (exponent_bits + fraction_bits) & 1 ? -size : size, -fraction_bits);
}

struct tf32 {
    static constexpr int SIZE = 4;
    static float read(uint32_t bits)
    {
        return bits_as<float>(bits & 0xffffe000U);
    }
};

struct bf16 {
    static constexpr int SIZE = 2;
    static float read(uint32_t bits)
    {
        return bits_as<float>(bits << 16);
    }
};

struct f16 {
    static constexpr int SIZE = 2;
    static float read(uint32_t bits)
    {
        const float special = bits & 0x3ff ? NAN : bits & 0x8000 ? -INFINITY : INFINITY;
        return (bits & 0x7c00) == 0x7c00 ? special : small_float(bits, 5, 10);
    }
};

struct e4m3 {
    static constexpr int SIZE = 1;
    static float read(uint32_t bits)
    {
        return (bits & 0x7f) == 0x7f ? NAN : small_float(bits, 4, 3);
    }
};

// ---- mma with 16 rows and 8 columns

// A lane's group is lane / 4. It picks the row of A and C, plus 8 for a1, a3, c2 and c3, and the
// column of B. The four lanes of a group share out k in order, first in a0, a1 and b0, and then in
// a2, a3 and b1. They also share out the columns of C, two each.
template <typename Type, typename D, typename A, typename B, typename C>
void mma(Vector<D, 4> d, Vector<A, 4> a, Vector<B, 2> b, Vector<C, 4> c)
{
    uint64_t upper_rows[warpSize], lower_rows[warpSize], columns[warpSize];
    gather(a[0] | uint64_t{a[2]} << 32, upper_rows);
    gather(a[1] | uint64_t{a[3]} << 32, lower_rows);
    gather(b[0] | uint64_t{b[1]} << 32, columns);

    for (int i = 0; i < 4; i++) {
        const uint64_t *row = (i < 2 ? upper_rows : lower_rows) + lane() / 4 * 4;
        const uint64_t *column = columns + (lane() % 4 * 2 + i % 2) * 4;
        float sum = c[i];
        for (int holder = 0; holder < 4; holder++) {
            for (int shift = 0; shift < 64; shift += 8 * Type::SIZE) {
                sum += Type::read(row[holder] >> shift) * Type::read(column[holder] >> shift);
            }
        }
        d[i] = sum;
    }
}

#define SIMULATED_MMA(shape, type)                                                                 \
    template <typename... Operands>                                                                \
    void mma_sync_aligned_##shape##_row_col_f32_##type##_##type##_f32(Operands... operands)        \
    {                                                                                              \
        mma<type>(operands...);                                                                    \
    }

SIMULATED_MMA(m16n8k8, tf32)
SIMULATED_MMA(m16n8k16, f16)
SIMULATED_MMA(m16n8k16, bf16)
SIMULATED_MMA(m16n8k32, e4m3)

template <typename D, typename A, typename B, typename C>
void mma_sync_aligned_m16n8k8_row_col_f32_f16_f16_f32(D d, Vector<A, 2> a, Vector<B, 1> b, C c)
{
    A none = 0;
    mma<f16>(d, vector(a[0], a[1], none, none), vector(b[0], none), c);
}

} // namespace simulated::ptx

#endif
