/*
 * ceilings: the most that a device can do, which `warptrend study` draws its roofline from. The
 * limits are `read` (the XOR of n words), `copy` (the library's own), `fma`, `fp64` and `int`
 * (chains of multiply-adds, of floats, doubles and 32-bit integers) and `launch` (one word stored).
 *
 *   CPU  one_thread  what a single core can do
 *        threads     all of them, through OpenMP
 *   GPU  device      the whole GPU
 *        pinned      of ceilings_transfer: a copy to the GPU from page-locked memory
 *        mma         of ceilings_tensor: chains of tensor-core products in registers
 *        cublas      of ceilings_tensor: a large product by cuBLASLt
 */
// warptrend: sources = ceilings.cu ceilings_tensor.cu ceilings_tensor_cublas.cu
// warptrend: gpulibraries = cublasLt
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "ceilings.h"

WT_BENCHMARK(ceilings)
{
    WT_AXIS_TEXT(limit, PLAIN_LIMITS, TENSOR_LIMITS);
    WT_AXIS(n, 1 << 26);
    p->one = 1;
    int64_t outputs = 1;
    if (limit_is(p, "read")) {
        p->count = p->n;
        WT_WORK(4 * p->count, 0);
    } else if (limit_is(p, "copy")) {
        outputs = p->count = (p->n + 1) / 2;
        WT_WORK(8 * p->count, 0);
    } else if (arithmetic_of(p)) {
        outputs = p->count = p->n / 32;
        WT_WORK(8 * p->count, 2 * p->count * FMA_ROUNDS);
        WT_ARITHMETIC(arithmetic_of(p));
    } else if (!limit_is(p, "launch")) {
        wt_skip(run, "it is a limit of tensor cores");
    }
    WT_INPUT(x, p->count);
    WT_RANGE(x, 0, 1 << 20); /* so that floats hold every sum exactly */
    WT_OUTPUT(y, outputs);

    WT_CHECK_CASE("odd read", "limit=read,n=70001");
    WT_CHECK_CASE("odd copy", "limit=copy,n=70003");
    WT_CHECK_CASE("odd fma", "limit=fma,n=10007");
    WT_CHECK_CASE("odd fp64", "limit=fp64,n=10007");
    WT_CHECK_CASE("odd int", "limit=int,n=10007");
}

WT_REFERENCE(ceilings)
{
    const bool is_read = limit_is(p, "read");
    const uint32_t added = arithmetic_of(p) ? FMA_ROUNDS : 0;
    for (int64_t i = 0; i < p->count; i++) {
        if (is_read) {
            *p->y ^= p->x[i];
        } else {
            p->y[i] = p->x[i] + added;
        }
    }
}

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX__)
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif

/* More chains than a multiply-add's latency times its ports, and few enough for the registers. */
enum { CHAINS = 12 };

/* Unless it is told, Clang splits each vector in two on Intel's servers, and halves the rate. */
#ifdef __clang__
#define WHOLE_VECTORS __attribute__((min_vector_width(8 * VECTOR_BYTES)))
#else
#define WHOLE_VECTORS
#endif

#define DEFINE_MULTIPLY_AND_ADD(name, type)                                                        \
    WHOLE_VECTORS static void name(const struct ceilings *p, int64_t first, int64_t end)           \
    {                                                                                              \
        typedef type vector __attribute__((vector_size(VECTOR_BYTES)));                            \
        enum { GROUP = CHAINS * sizeof(vector) / sizeof(type) };                                   \
        const type one = (type)p->one;                                                             \
        for (; first < end; first += GROUP) {                                                      \
            const int64_t count = wt_min(GROUP, end - first);                                      \
            type values[GROUP] = {0};                                                              \
            for (int64_t i = 0; i < count; i++) {                                                  \
                values[i] = (type)p->x[first + i];                                                 \
            }                                                                                      \
            vector chains[CHAINS];                                                                 \
            memcpy(chains, values, sizeof chains);                                                 \
            for (int round = 0; round < FMA_ROUNDS; round++) {                                     \
                _Pragma("GCC unroll 12") for (int k = 0; k < CHAINS; k++)                          \
                {                                                                                  \
                    chains[k] = chains[k] * one + one;                                             \
                }                                                                                  \
            }                                                                                      \
            memcpy(values, chains, sizeof chains);                                                 \
            for (int64_t i = 0; i < count; i++) {                                                  \
                p->y[first + i] = (uint32_t)values[i];                                             \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_MULTIPLY_AND_ADD(chains_of_floats, float)
DEFINE_MULTIPLY_AND_ADD(chains_of_doubles, double)
DEFINE_MULTIPLY_AND_ADD(chains_of_integers, uint32_t)

/* Four streams at once keep more loads in flight than one. */
static uint32_t xor_of(const uint32_t *x, int64_t count)
{
    const int64_t quarter = count / 4;
    uint32_t total = 0;
    for (int64_t i = 0; i < quarter; i++) {
        total ^= (x[i] ^ x[quarter + i]) ^ (x[2 * quarter + i] ^ x[3 * quarter + i]);
    }
    for (int64_t i = 4 * quarter; i < count; i++) {
        total ^= x[i];
    }
    return total;
}

static uint32_t do_share(const struct ceilings *p, int64_t first, int64_t end)
{
    if (limit_is(p, "read")) {
        return xor_of(p->x + first, end - first);
    }
    if (limit_is(p, "copy")) {
        memcpy(p->y + first, p->x + first, (end - first) * sizeof *p->y);
    } else if (limit_is(p, "fma")) {
        chains_of_floats(p, first, end);
    } else if (limit_is(p, "fp64")) {
        chains_of_doubles(p, first, end);
    } else if (limit_is(p, "int")) {
        chains_of_integers(p, first, end);
    }
    return 0;
}

static void store_total(const struct ceilings *p, uint32_t total)
{
    if (limit_is(p, "read") || limit_is(p, "launch")) {
        *p->y = total;
    }
}

WT_CPU_VARIANT(ceilings, one_thread)
{
    store_total(p, do_share(p, 0, p->count));
}

/* From omp.h, which not every compiler's package has. */
int omp_get_thread_num(void);
int omp_get_num_threads(void);

/* One piece for each thread, since memcpy bypasses the cache only for large ones. */
WT_CPU_VARIANT(ceilings, threads)
{
    uint32_t total = 0;
#pragma omp parallel reduction(^ : total)
    {
        const int64_t thread = omp_get_thread_num();
        const int64_t threads = omp_get_num_threads();
        total = do_share(p, p->count * thread / threads, p->count * (thread + 1) / threads);
    }
    store_total(p, total);
}
