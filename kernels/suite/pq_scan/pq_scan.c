/*
 * pq_scan: the 32 nearest of n product-quantized vectors, for each of a batch of queries. A query
 * first makes a table of its distances to all centroids, and a code's distance is then 16 lookups.
 *
 *   CPU  apart         all of a query's distances go to memory, and selection reads them back
 *        fused         each distance is compared with the worst that is kept, and forgotten
 *        query_lanes   threads, and a vector lane for each of 8 queries, which share a lookup
 *        byte_tables   threads, and tables of bytes that rule out 64 codes at once (AVX-512 VBMI)
 *   GPU  global_apart  lookups scatter over global memory, and a second kernel selects
 *        shared_apart  each block first copies the table to shared memory
 *        global_fused  a warp keeps its best 32 in registers, so no distance goes to memory
 *        shared_fused  both ideas
 */
// warptrend: sources = pq_scan.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "pq_scan.h"

#include <float.h>

#ifdef __AVX512VBMI__
#include <immintrin.h>
#endif

/* From omp.h, which not every compiler's package has. */
int omp_get_max_threads(void);

/* No term is negative, so in any order each rounding adds at most FLT_EPSILON / 2 to the relative
 * error: 3 for a term, DIM - 1 for the sum, 1 for the reference and 1 to spare. */
static const double rounding = (DIM + 4) * (FLT_EPSILON / 2.0);

/* The most n * batch that the reference gets through in a minute or so. */
static const int64_t max_distances = INT64_C(1) << 32;

WT_BENCHMARK(pq_scan)
{
    enum { MAX_BATCH = 1 << 20 };
    WT_AXIS(n, 1 << 15);
    WT_AXIS(batch, 1, 4, 32, 256);
    if (p->n < 0 || p->n > INT32_MAX || p->batch < 1 || p->batch > MAX_BATCH) {
        wt_fail(run, "n must be from 0 to %d, and batch from 1 to %d", INT32_MAX, MAX_BATCH);
        return;
    }
    WT_OUTPUT(distances, p->batch * K);
    WT_OUTPUT(nearest, p->batch * K);
    if (p->n * p->batch > max_distances) {
        return; /* The generator skips it. A skip here would drop the case without a word. */
    }
    WT_INPUT(queries, p->batch * DIM);
    WT_INPUT(codebook, (int64_t)DIM * CENTROIDS);
    WT_INPUT(codes, p->n * PARTS);
    WT_RANGE(codes, 0, CENTROIDS);

    /* Rounding may reorder codes, but moves the k-th distance no more than it moves any. */
    WT_TOLERANCE(distances, rounding, 0);

    /* Codes are read once if queries share them. A table takes a subtraction and a multiply-add for
     * each coordinate of each centroid, and a distance is the sum of PARTS of its entries. */
    WT_WORK(p->n * PARTS + 4.0 * DIM * CENTROIDS + 4.0 * p->batch * (DIM + 2 * K),
            p->batch * (3.0 * DIM * CENTROIDS + (PARTS - 1.0) * p->n));
    WT_ARITHMETIC("fp32");

    WT_CHECK_CASE("empty", "n=0");
    WT_CHECK_CASE("fewer than k", "n=7,batch=2");
    WT_CHECK_CASE("odd", "n=203,batch=9");
    WT_CHECK_CASE("nearest at the ends of slices", "n=8195");
    WT_CHECK_CASE("ties", "n=700,batch=2");
    WT_CHECK_CASE("near ties", "n=700");
    WT_CHECK_CASE("exact matches", "n=700");
}

/* Makes every `step`-th code the first query's nearest, counting from the last. */
static void plant_matches(const struct pq_scan *p, int64_t step)
{
    const uint8_t *code = p->codes + (p->n - 1) * PARTS;
    for (int64_t d = 0; d < DIM; d++) {
        ((float *)p->queries)[d] = p->codebook[d * CENTROIDS + code[d / PART_DIM]];
    }
    for (int64_t i = p->n - 1 - step; i >= 0; i -= step) {
        memcpy((uint8_t *)p->codes + i * PARTS, code, PARTS);
    }
}

WT_GENERATOR(pq_scan)
{
    if (p->n * p->batch > max_distances) {
        wt_skip(run, "too slow to check past n * batch = %lld", (long long)max_distances);
    } else if (wt_is_case(run, "ties")) {
        for (int64_t i = 0; i < p->n * PARTS; i++) {
            ((uint8_t *)p->codes)[i] &= i % PARTS < 3; /* eight different codes */
        }
    } else if (wt_is_case(run, "near ties")) {
        for (int i = 0; i < DIM * CENTROIDS; i++) {
            ((float *)p->codebook)[i] *= 1e-6F;
        }
    } else if (wt_is_case(run, "exact matches")) {
        plant_matches(p, 3);
    } else if (wt_is_case(run, "nearest at the ends of slices")) {
        plant_matches(p, p->n);
        for (int64_t i = 1024; i < p->n; i += 1024) {
            memcpy((uint8_t *)p->codes + (i - 1) * PARTS, p->codes + (p->n - 1) * PARTS, PARTS);
            memcpy((uint8_t *)p->codes + i * PARTS, p->codes + (p->n - 1) * PARTS, PARTS);
        }
    }
}

static double exact_part(const struct pq_scan *p, int64_t query, int64_t part, int c)
{
    double total = 0;
    for (int64_t d = part * PART_DIM; d < (part + 1) * PART_DIM; d++) {
        total += pow((double)p->codebook[d * CENTROIDS + c] - p->queries[query * DIM + d], 2);
    }
    return total;
}

/* Only the distances: which codes are right is for the comparer to say. */
WT_REFERENCE(pq_scan)
{
#pragma omp parallel for
    for (int64_t query = 0; query < p->batch; query++) {
        double table[PARTS][CENTROIDS];
        for (int i = 0; i < TABLE_SIZE; i++) {
            table[i / CENTROIDS][i % CENTROIDS] =
                exact_part(p, query, i / CENTROIDS, i % CENTROIDS);
        }
        float *best = p->distances + query * K;
        for (int k = 0; k < K; k++) {
            best[k] = INFINITY;
        }
        for (int64_t i = 0; i < p->n; i++) {
            double total = 0;
            for (int part = 0; part < PARTS; part++) {
                total += table[part][p->codes[i * PARTS + part]];
            }
            for (int k = K - 1; k >= 0 && total < best[k]; k--) {
                best[wt_min(k + 1, K - 1)] = best[k];
                best[k] = (float)total;
            }
        }
    }
}

static double decoded_distance(const struct pq_scan *p, int64_t query, int64_t i)
{
    double total = 0;
    for (int part = 0; part < PARTS; part++) {
        total += exact_part(p, query, part, p->codes[i * PARTS + part]);
    }
    return total;
}

/* Any code may be k-th that is named once and is as far as the true k-th, give or take the
 * rounding of both. */
WT_COMPARER(pq_scan, nearest)
{
    for (long long at = 0; at < p->batch * K; at++) {
        const int32_t i = p->nearest[at];
        if (at % K >= p->n ? i != -1 : i < 0 || i >= p->n) {
            wt_fail(run, "nearest[%lld] is %d, with %lld codes", at, i, (long long)p->n);
            return;
        }
        if (i == -1) {
            continue;
        }
        for (long long before = at - at % K; before < at; before++) {
            if (p->nearest[before] == i) {
                wt_fail(run, "nearest[%lld] names the code %d a second time", at, i);
            }
        }
        const double distance = decoded_distance(p, at / K, i);
        if (fabs(distance - want->distances[at]) > 2 * rounding * want->distances[at]) {
            wt_fail(run, "nearest[%lld] is the code %d at a distance of %.9g, expected %.9g", at, i,
                    distance, want->distances[at]);
        }
    }
}

static void fill_table(const struct pq_scan *p, int64_t query, float *restrict table)
{
    for (int part = 0; part < PARTS; part++) {
        for (int c = 0; c < CENTROIDS; c++) {
            table[part * CENTROIDS + c] = table_entry(p, query, part, c);
        }
    }
}

static float look_up(const float *table, const uint8_t *code)
{
    float total = 0;
    for (int part = 0; part < PARTS; part++) {
        total += table[part * CENTROIDS + code[part]];
    }
    return total;
}

/* A list is K keys, ascending. */
static void clear(int64_t *list)
{
    for (int k = 0; k < K; k++) {
        list[k] = NO_KEY;
    }
}

static inline void offer(int64_t *list, int64_t key)
{
    if (key >= list[K - 1]) {
        return;
    }
    /* Moving every key in vectors is quicker than mispredicting where this one belongs. */
    int64_t before[K] = {key};
    memcpy(before + 1, list, (K - 1) * sizeof key);
    for (int k = 0; k < K; k++) {
        list[k] = wt_min(list[k], before[k] > key ? before[k] : key);
    }
}

static void answer_all(const struct pq_scan *p, int64_t query, const int64_t *list)
{
    for (int k = 0; k < K; k++) {
        answer(p, query, k, list[k]);
    }
}

/* For the variants that look up one entry at a time. */
static void skip_if_large(const struct pq_scan *p, wt_run *run)
{
    enum { LARGEST = 1 << 24 };
    if (p->n * p->batch > LARGEST) {
        wt_skip(run, "too slow past n * batch = %d", LARGEST);
    }
}

WT_CONFIGURE(pq_scan, apart)
{
    skip_if_large(p, run);
    WT_SCRATCH(staged, p->n);
}

WT_CPU_VARIANT(pq_scan, apart)
{
    for (int64_t query = 0; query < p->batch; query++) {
        float table[TABLE_SIZE];
        fill_table(p, query, table);
        for (int64_t i = 0; i < p->n; i++) {
            p->staged[i] = look_up(table, p->codes + i * PARTS);
        }
        int64_t list[K];
        clear(list);
        for (int64_t i = 0; i < p->n; i++) {
            offer(list, key_of(p->staged[i], i));
        }
        answer_all(p, query, list);
    }
}

/* Fills the list from the codes in [first, end). */
static void scan(const uint8_t *codes, const float *table, int64_t first, int64_t end,
                 int64_t *list)
{
    clear(list);
    for (int64_t i = first; i < end; i++) {
        offer(list, key_of(look_up(table, codes + i * PARTS), i));
    }
}

WT_CONFIGURE(pq_scan, fused)
{
    skip_if_large(p, run);
}

WT_CPU_VARIANT(pq_scan, fused)
{
    for (int64_t query = 0; query < p->batch; query++) {
        float table[TABLE_SIZE];
        fill_table(p, query, table);
        int64_t list[K];
        scan(p->codes, table, 0, p->n, list);
        answer_all(p, query, list);
    }
}

/* Threads take whole searches, and share one only if there are too few to go round. */
static void declare_lists(struct pq_scan *p, wt_run *run, int64_t searches)
{
    enum { LEAST_CODES = 8192 };
    p->slices = slices_for(p->n, searches, omp_get_max_threads(), LEAST_CODES);
    WT_SCRATCH(lists, p->batch * p->slices * K);
}

static int64_t *list_of(const struct pq_scan *p, int64_t query, int64_t slice)
{
    return p->lists + (query * p->slices + slice) * K;
}

static void merge_slices(const struct pq_scan *p)
{
    for (int64_t query = 0; query < p->batch; query++) {
        int64_t *list = list_of(p, query, 0);
        for (int64_t i = K; i < p->slices * K; i++) {
            offer(list, list[i]);
        }
        answer_all(p, query, list);
    }
}

/* GCC's and Clang's portable vectors: one AVX register, or two of SSE or NEON. */
enum { LANES = 8 };
typedef float floats __attribute__((vector_size(LANES * sizeof(float))));

/* Lanes past the batch repeat its last query. */
static void fill_lanes(const struct pq_scan *p, int64_t first_query, floats *restrict table)
{
    for (int64_t part = 0; part < PARTS; part++) {
        floats coordinates[PART_DIM];
        for (int i = 0; i < PART_DIM * LANES; i++) {
            const int64_t query = wt_min(first_query + i % LANES, p->batch - 1);
            coordinates[i / LANES][i % LANES] =
                p->queries[query * DIM + part * PART_DIM + i / LANES];
        }
        for (int c = 0; c < CENTROIDS; c++) {
            floats total = {0};
            for (int d = 0; d < PART_DIM; d++) {
                const floats difference =
                    p->codebook[(part * PART_DIM + d) * CENTROIDS + c] - coordinates[d];
                total += difference * difference;
            }
            table[part * CENTROIDS + c] = total;
        }
    }
}

static void scan_in_lanes(const struct pq_scan *p, int64_t first_query, int64_t slice)
{
    floats table[TABLE_SIZE];
    fill_lanes(p, first_query, table);
    const int64_t lanes = wt_min(LANES, p->batch - first_query);
    floats worst = {0};
    for (int lane = 0; lane < lanes; lane++) {
        clear(list_of(p, first_query + lane, slice));
        worst[lane] = INFINITY;
    }
    const int64_t end = slice_start(p, slice + 1);
    for (int64_t i = slice_start(p, slice); i < end; i++) {
        const uint8_t *code = p->codes + i * PARTS;
        floats total = table[code[0]];
        for (int part = 1; part < PARTS; part++) {
            total += table[part * CENTROIDS + code[part]];
        }
        typedef int64_t pairs __attribute__((vector_size(sizeof(floats))));
        const pairs is_nearer = (pairs)(total < worst);
        if (!(is_nearer[0] | is_nearer[1] | is_nearer[2] | is_nearer[3])) {
            continue;
        }
        for (int lane = 0; lane < lanes; lane++) {
            int64_t *list = list_of(p, first_query + lane, slice);
            offer(list, key_of(total[lane], i));
            worst[lane] = distance_of(list[K - 1]);
        }
    }
}

WT_CONFIGURE(pq_scan, query_lanes)
{
    declare_lists(p, run, wt_blocks(p->batch, LANES));
}

WT_CPU_VARIANT(pq_scan, query_lanes)
{
    const int64_t tasks = wt_blocks(p->batch, LANES) * p->slices;
#pragma omp parallel for schedule(dynamic) if (tasks > 1)
    for (int64_t task = 0; task < tasks; task++) {
        scan_in_lanes(p, task / p->slices * LANES, task % p->slices);
    }
    merge_slices(p);
}

/* A table rounded down to bytes. A code's distance is at least base + the sum of its bytes / scale,
 * so most codes can be ruled out, and the answer stays exact. */
struct bounds {
    _Alignas(RUN) uint8_t bytes[TABLE_SIZE];
    float base;
    float scale;
};

/* The scale puts `worst` just below the largest byte, unless rounding would then exceed a step. */
static void round_down(const float *table, float worst, struct bounds *bounds)
{
    float least[PARTS];
    bounds->base = 0;
    for (int part = 0; part < PARTS; part++) {
        float low = INFINITY;
#pragma omp simd reduction(min : low)
        for (int c = 0; c < CENTROIDS; c++) {
            const float entry = table[part * CENTROIDS + c];
            low = entry < low ? entry : low;
        }
        least[part] = low;
        bounds->base += low;
    }
    const float scale = 250 / fmaxf(worst - bounds->base, 1e-3F * worst + 1e-30F);
    bounds->scale = scale;
    for (int part = 0; part < PARTS; part++) {
        for (int i = part * CENTROIDS; i < (part + 1) * CENTROIDS; i++) {
            const float steps = (table[i] - least[part]) * scale;
            bounds->bytes[i] = (uint8_t)(steps < UINT8_MAX ? steps : UINT8_MAX);
        }
    }
}

/* A bit for each code of a run whose bytes add up to at most `limit`. */
static uint64_t survivors(const uint8_t *bytes, const uint8_t *columns, uint8_t limit)
{
#ifdef __AVX512VBMI__
    __m512i sums = _mm512_setzero_si512();
    for (int64_t part = 0; part < PARTS; part++) {
        const __m512i *quarters = (const __m512i *)(bytes + part * CENTROIDS);
        const __m512i codes = _mm512_load_si512(columns + part * RUN);
        const __m512i low = _mm512_permutex2var_epi8(quarters[0], codes, quarters[1]);
        const __m512i high = _mm512_permutex2var_epi8(quarters[2], codes, quarters[3]);
        sums = _mm512_adds_epu8(sums, _mm512_mask_mov_epi8(low, _mm512_movepi8_mask(codes), high));
    }
    return _mm512_cmple_epu8_mask(sums, _mm512_set1_epi8((char)limit));
#else
    uint64_t bits = 0;
    for (int i = 0; i < RUN; i++) {
        int sum = 0;
        for (int part = 0; part < PARTS; part++) {
            sum += bytes[part * CENTROIDS + columns[part * RUN + i]];
        }
        bits |= (uint64_t)(sum <= limit) << i;
    }
    return bits;
#endif
}

static void scan_by_bounds(const struct pq_scan *p, int64_t query, int64_t slice)
{
    float table[TABLE_SIZE];
    fill_table(p, query, table);
    int64_t *list = list_of(p, query, slice);
    const int64_t end = slice_start(p, slice + 1);
    const int64_t sampled = wt_min(slice_start(p, slice) + 2 * (int64_t)RUN, end);
    scan(p->codes, table, slice_start(p, slice), sampled, list);
    if (sampled == end) {
        return;
    }
    struct bounds bounds;
    round_down(table, distance_of(list[K - 1]), &bounds);
    for (int64_t first = sampled; first < end; first += RUN) {
        const float limit = (distance_of(list[K - 1]) - bounds.base) * bounds.scale + 1;
        uint64_t bits = survivors(bounds.bytes, p->columns + first * PARTS, (uint8_t)limit);
        bits &= UINT64_MAX >> (RUN - wt_min(RUN, end - first));
        for (; bits; bits &= bits - 1) {
            const int64_t i = first + __builtin_ctzll(bits);
            offer(list, key_of(look_up(table, p->codes + i * PARTS), i));
        }
    }
}

WT_CONFIGURE(pq_scan, byte_tables)
{
#ifndef __AVX512VBMI__
    skip_if_large(p, run);
#endif
    WT_ARITHMETIC("int"); /* nearly all of its sums are of bytes */
    declare_lists(p, run, p->batch);
    WT_SCRATCH(columns, (int64_t)wt_blocks(p->n, RUN) * RUN * PARTS);
}

/* Within a run, the bytes of each part come together. The last code fills the last run. */
WT_CONVERT(pq_scan, byte_tables)
{
    for (int64_t first = 0; first < p->n; first += RUN) {
        for (int i = 0; i < RUN; i++) {
            const uint8_t *code = p->codes + wt_min(first + i, p->n - 1) * PARTS;
            for (int64_t part = 0; part < PARTS; part++) {
                p->columns[first * PARTS + part * RUN + i] = code[part];
            }
        }
    }
}

WT_CPU_VARIANT(pq_scan, byte_tables)
{
    const int64_t tasks = p->batch * p->slices;
#pragma omp parallel for schedule(dynamic) if (tasks > 1)
    for (int64_t task = 0; task < tasks; task++) {
        scan_by_bounds(p, task / p->slices, task % p->slices);
    }
    merge_slices(p);
}
