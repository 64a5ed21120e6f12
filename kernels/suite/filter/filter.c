/*
 * filter: counts the integers below a limit, and packs them together in any order. The work is in
 * agreeing on where each one goes.
 *
 *   CPU  branch        an `if`, which random data makes unpredictable
 *        branchless    always store, and advance only past an element that passed
 *        simd          test four at once, and pack them with a byte shuffle
 *   GPU  atomic        an atomic addition on the count for each element that passes
 *        block_atomic  count in shared memory, with one global atomic for each block
 *        ballot        warps rank by voting, over tiles 16 times as large
 *        scan          count each tile, scan the counts, then write: two reads, but in order
 *        cub           the library's answer: in order, with one read
 */
// warptrend: sources = filter.cu filter_cub.cu
#include "filter.h"

#if defined(__SSSE3__)
#include <tmmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* Wide, so that values rarely repeat and one cannot stand in for another. */
enum { VALUE_RANGE = 1000000000 };

WT_BENCHMARK(filter)
{
    WT_AXIS(n, 1 << 14, 1 << 20, 1 << 24);
    WT_AXIS(percent, 25);
    if (p->percent < 0 || p->percent > 100) {
        wt_fail(run, "percent must be from 0 to 100");
        return;
    }
    p->limit = VALUE_RANGE / 100 * p->percent;

    WT_INPUT(x, p->n);
    WT_RANGE(x, 0, VALUE_RANGE);
    WT_OUTPUT(kept, p->n);
    WT_OUTPUT(count, 1);
    WT_LENGTH(kept, count);
    WT_UNORDERED(kept);
    WT_WORK(sizeof(int32_t) * p->n * (1 + p->percent / 100.0), 0);

    WT_CHECK_CASE("empty", "n=0");
    WT_CHECK_CASE("one", "n=1,percent=100");
    WT_CHECK_CASE("odd", "n=255,percent=50");
    WT_CHECK_CASE("none pass", "n=4097,percent=0");
    WT_CHECK_CASE("all pass", "n=12291,percent=100");
    WT_CHECK_CASE("extreme", "n=5003");
}

WT_GENERATOR(filter)
{
    if (!wt_is_case(run, "extreme")) {
        return;
    }
    const int32_t extremes[] = {INT32_MIN, -1, 0, p->limit - 1, p->limit, INT32_MAX};
    int32_t *x = (int32_t *)p->x;
    for (int64_t i = 0; i < p->n; i++) {
        x[i] = extremes[wt_random(run) % (sizeof extremes / sizeof *extremes)];
    }
}

static int64_t pack_branching(const int32_t *x, int64_t n, int32_t limit, int32_t *kept)
{
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++) {
        if (x[i] < limit) {
            kept[count++] = x[i];
        }
    }
    return count;
}

WT_REFERENCE(filter)
{
    *p->count = pack_branching(p->x, p->n, p->limit, p->kept);
}

WT_CPU_VARIANT(filter, branch)
{
    *p->count = pack_branching(p->x, p->n, p->limit, p->kept);
}

/* What is stored past the count does no harm: it is inside the buffer, and WT_LENGTH ignores it. */
static int64_t pack_branchless(const int32_t *x, int64_t n, int32_t limit, int32_t *kept)
{
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++) {
        const int32_t value = x[i];
        kept[count] = value;
        count += value < limit;
    }
    return count;
}

WT_CPU_VARIANT(filter, branchless)
{
    *p->count = pack_branchless(p->x, p->n, p->limit, p->kept);
}

/* No compiler vectorises a compaction, so this one needs the processor's own instructions. */
#if defined(__SSSE3__) || defined(__aarch64__)

enum { LANES = 4 };

/* For each set of passing lanes: their number, and the bytes that move them to the front. */
static uint8_t lanes_passing[1 << LANES];
static uint8_t shuffles[1 << LANES][LANES * sizeof(int32_t)];

WT_SETUP(filter, simd)
{
    for (size_t set = 0; set < 1 << LANES; set++) {
        size_t length = 0;
        for (size_t byte = 0; byte < sizeof *shuffles; byte++) {
            if (set >> (byte / sizeof(int32_t)) & 1) {
                shuffles[set][length++] = (uint8_t)byte;
            }
        }
        lanes_passing[set] = (uint8_t)(length / sizeof(int32_t));
    }
}

/* Stores four values with the passing ones first, and returns how many those are. */
static int pack_lanes(const int32_t *x, int32_t limit, int32_t *kept)
{
#ifdef __SSSE3__
    const __m128i values = _mm_loadu_si128((const __m128i *)x);
    const __m128i passing = _mm_cmplt_epi32(values, _mm_set1_epi32(limit));
    const int set = _mm_movemask_ps(_mm_castsi128_ps(passing));
    const __m128i shuffle = _mm_loadu_si128((const __m128i *)shuffles[set]);
    _mm_storeu_si128((__m128i *)kept, _mm_shuffle_epi8(values, shuffle));
#else
    const uint32x4_t lane_bits = {1, 2, 4, 8};
    const int32x4_t values = vld1q_s32(x);
    const uint32_t set = vaddvq_u32(vandq_u32(vcltq_s32(values, vdupq_n_s32(limit)), lane_bits));
    const uint8x16_t packed = vqtbl1q_u8(vreinterpretq_u8_s32(values), vld1q_u8(shuffles[set]));
    vst1q_s32(kept, vreinterpretq_s32_u8(packed));
#endif
    return lanes_passing[set];
}

WT_CPU_VARIANT(filter, simd)
{
    /* A copy, since the compiler must assume that a vector store can change *p. */
    const struct filter a = *p;
    const int64_t whole = a.n - a.n % LANES;
    int64_t count = 0;
    for (int64_t i = 0; i < whole; i += LANES) {
        count += pack_lanes(a.x + i, a.limit, a.kept + count);
    }
    *a.count = count + pack_branchless(a.x + whole, a.n - whole, a.limit, a.kept + count);
}

#else

WT_CPU_VARIANT(filter, simd)
{
    wt_skip(run, "needs SSSE3 or NEON");
}

#endif
