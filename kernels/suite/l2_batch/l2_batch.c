/*
 * l2_batch: the squared Euclidean distance from one query to each of n vectors, the inner loop of
 * a nearest-neighbour search. The batch comes as rows, and the column variants convert it.
 *
 *   CPU  row_loop       a vector at a time, with one accumulator
 *        row_simd       many accumulators along the row, folded at its end
 *        row_threads    every core takes rows
 *        row_prefetch   and asks for later rows early, which helps some processors and hurts others
 *        row_streams    reads a row from each quarter of the batch at once, and asks for the next
 *        column_simd    an accumulator for each vector, so nothing needs folding
 *   GPU  row_thread     a thread for each row; a warp's loads land in 32 different places
 *        row_warp       a warp for each row, so loads coalesce; shuffles fold the result
 *        row_vector     16-byte loads, and fewer lanes for each row: more loads, fewer shuffles
 *        column_thread  row_thread's code, which this layout coalesces
 *        column_vector  16-byte loads, and the coordinates split among a block's warps
 *        sharded        each of several GPUs keeps a part of the rows, and scans that
 *        replicated     each keeps them all, so a call can leave more to the first, or everything
 */
// warptrend: sources = l2_batch.cu l2_batch_several.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "l2_batch.h"

#include <float.h>

WT_BENCHMARK(l2_batch)
{
    WT_AXIS(n, 500, 10000, 400000);
    WT_AXIS(dim, 128);
    p->pitch = (p->n + COLUMN_ALIGNMENT - 1) / COLUMN_ALIGNMENT * COLUMN_ALIGNMENT;

    WT_INPUT(query, p->dim);
    WT_INPUT(rows, p->n * p->dim);
    WT_OUTPUT(distances, p->n);

    /* The query, the batch and the distances. */
    WT_WORK(sizeof(float) * (p->dim + p->n * p->dim + p->n), 3 * p->n * p->dim);
    WT_ARITHMETIC("fp32");

    /* No term is negative, so in any order each rounding adds at most FLT_EPSILON / 2 to the
     * relative error: 3 for a term, dim - 1 for the sum, 1 for the reference and 1 to spare. */
    WT_TOLERANCE(distances, (double)(p->dim + 4) * (FLT_EPSILON / 2.0), 0);

    WT_CHECK_CASE("empty", "n=0");
    WT_CHECK_CASE("no coordinates", "n=3,dim=0");
    WT_CHECK_CASE("one", "n=1,dim=1");
    WT_CHECK_CASE("odd", "n=259,dim=67");
    WT_CHECK_CASE("odd batch", "n=4099,dim=12");
    WT_CHECK_CASE("long vectors", "n=5,dim=1028");
    WT_CHECK_CASE("far from the origin", "n=33");
    WT_CHECK_CASE("huge", "n=33");
}

static void scale_and_shift(float *values, int64_t count, float scale, float shift)
{
    for (int64_t i = 0; i < count; i++) {
        values[i] = values[i] * scale + shift;
    }
}

WT_GENERATOR(l2_batch)
{
    float *query = (float *)p->query;
    float *rows = (float *)p->rows;
    if (wt_is_case(run, "far from the origin")) {
        /* Here the shortcut |q|² - 2 q·v + |v|² loses every digit, and misses an exact match. */
        scale_and_shift(query, p->dim, 1, 1e4F);
        scale_and_shift(rows, p->n * p->dim, 1, 1e4F);
        memcpy(rows, query, p->dim * sizeof *rows);
    } else if (wt_is_case(run, "huge")) {
        scale_and_shift(rows, p->n * p->dim, 1e16F, 0);
    }
}

WT_REFERENCE(l2_batch)
{
    for (int64_t i = 0; i < p->n; i++) {
        double total = 0;
        for (int64_t d = 0; d < p->dim; d++) {
            const double difference = (double)p->rows[i * p->dim + d] - p->query[d];
            total += difference * difference;
        }
        p->distances[i] = (float)total;
    }
}

static float distance_in_order(const float *row, const float *query, int64_t dim)
{
    float total = 0;
    for (int64_t d = 0; d < dim; d++) {
        total += square(row[d] - query[d]);
    }
    return total;
}

WT_CPU_VARIANT(l2_batch, row_loop)
{
    for (int64_t i = 0; i < p->n; i++) {
        p->distances[i] = distance_in_order(p->rows + i * p->dim, p->query, p->dim);
    }
}

/* GCC's and Clang's portable vectors: one AVX register, or two of SSE or NEON. */
enum { WIDTH = 8, ACCUMULATORS = 4, STEP = WIDTH * ACCUMULATORS, LINE = 64 / sizeof(float) };
typedef float floats __attribute__((vector_size(WIDTH * sizeof(float)), aligned(sizeof(float))));

static float fold(const floats *lanes)
{
    const floats t = *lanes;
    return ((t[0] + t[4]) + (t[1] + t[5])) + ((t[2] + t[6]) + (t[3] + t[7]));
}

static float distance_in_lanes(const float *row, const float *query, int64_t dim)
{
    floats totals[ACCUMULATORS] = {{0}};
    const int64_t whole = dim - dim % STEP;
    for (int64_t d = 0; d < whole; d += STEP) {
        const floats *row_part = (const floats *)(row + d);
        const floats *query_part = (const floats *)(query + d);
        for (int k = 0; k < ACCUMULATORS; k++) {
            const floats difference = row_part[k] - query_part[k];
            totals[k] += difference * difference;
        }
    }
    const floats total = (totals[0] + totals[1]) + (totals[2] + totals[3]);
    return fold(&total) + distance_in_order(row + whole, query + whole, dim - whole);
}

WT_CPU_VARIANT(l2_batch, row_simd)
{
    for (int64_t i = 0; i < p->n; i++) {
        p->distances[i] = distance_in_lanes(p->rows + i * p->dim, p->query, p->dim);
    }
}

WT_CPU_VARIANT(l2_batch, row_threads)
{
    const struct l2_batch a = *p;
#pragma omp parallel for
    for (int64_t i = 0; i < a.n; i++) {
        a.distances[i] = distance_in_lanes(a.rows + i * a.dim, a.query, a.dim);
    }
}

/* Folding a row stalls the loads of the next, so those of a later one are asked for early. */
WT_CPU_VARIANT(l2_batch, row_prefetch)
{
    enum { ROWS_AHEAD = 8, TO_L2 = 2 };
    const struct l2_batch a = *p;
#pragma omp parallel for
    for (int64_t i = 0; i < a.n; i++) {
        const float *later = a.rows + wt_min(i + ROWS_AHEAD, a.n - 1) * a.dim;
        for (int64_t d = 0; d < a.dim; d += LINE) {
            __builtin_prefetch(later + d, 0, TO_L2);
        }
        a.distances[i] = distance_in_lanes(a.rows + i * a.dim, a.query, a.dim);
    }
}

enum { STREAMS = 4 };

/* Four streams keep more loads in flight than one, and share each load of the query. The
 * processor's own prefetching stops at every page's end, so each asks for a later row too. */
static void measure_row_of_each_quarter(const struct l2_batch *a, int64_t quarter, int64_t first)
{
    enum { ROWS_AHEAD = 2 };
    floats totals[STREAMS] = {{0}};
    const int64_t whole = a->dim - a->dim % LINE;
    const int64_t ahead = wt_min(ROWS_AHEAD, quarter - 1 - first) * a->dim;
    for (int64_t d = 0; d < whole; d += LINE) {
        const floats *query_line = (const floats *)(a->query + d);
        for (int stream = 0; stream < STREAMS; stream++) {
            const float *line = a->rows + (stream * quarter + first) * a->dim + d;
            __builtin_prefetch(line + ahead);
            for (int k = 0; k < LINE / WIDTH; k++) {
                const floats difference = ((const floats *)line)[k] - query_line[k];
                totals[stream] += difference * difference;
            }
        }
    }
    for (int stream = 0; stream < STREAMS; stream++) {
        const int64_t i = stream * quarter + first;
        const float *rest = a->rows + i * a->dim + whole;
        a->distances[i] =
            fold(&totals[stream]) + distance_in_order(rest, a->query + whole, a->dim - whole);
    }
}

WT_CPU_VARIANT(l2_batch, row_streams)
{
    const struct l2_batch a = *p;
    const int64_t quarter = a.n / STREAMS;
#pragma omp parallel for
    for (int64_t first = 0; first < quarter; first++) {
        measure_row_of_each_quarter(&a, quarter, first);
    }
    for (int64_t i = STREAMS * quarter; i < a.n; i++) {
        a.distances[i] = distance_in_lanes(a.rows + i * a.dim, a.query, a.dim);
    }
}

WT_CONFIGURE(l2_batch, column_simd)
{
    WT_SCRATCH(columns, p->dim * p->pitch);
}

/* A band of rows at a time, which stays in the cache while its columns are written. */
WT_CONVERT(l2_batch, column_simd)
{
    for (int64_t first = 0; first < p->n; first += COLUMN_ALIGNMENT) {
        const int64_t end = wt_min(first + COLUMN_ALIGNMENT, p->n);
        for (int64_t d = 0; d < p->dim; d++) {
            for (int64_t i = first; i < end; i++) {
                p->columns[d * p->pitch + i] = p->rows[i * p->dim + d];
            }
        }
    }
}

/* A band of distances stays in the L1 cache while every column is added to it. */
enum { BAND = 4096 };

WT_CPU_VARIANT(l2_batch, column_simd)
{
    for (int64_t first = 0; first < p->n; first += BAND) {
        const int64_t count = wt_min(BAND, p->n - first);
        float *restrict totals = p->distances + first;
        memset(totals, 0, count * sizeof *totals);
        for (int64_t d = 0; d < p->dim; d++) {
            const float *restrict column = p->columns + d * p->pitch + first;
            const float coordinate = p->query[d];
            for (int64_t i = 0; i < count; i++) {
                totals[i] += square(column[i] - coordinate);
            }
        }
    }
}
