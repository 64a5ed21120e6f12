/*
 * spmv: a sparse matrix times a vector, over its density and the skew of its rows. The matrix
 * comes as CSR, and the other formats convert it.
 *
 *   CPU  csr          a row at a time
 *        csr_threads  every core takes rows
 *        coo          an entry at a time, with no inner loop to mispredict
 *        ell          rows padded to one length, which vectorises across them
 *        any_format   one loop for CSR and ELL alike; its twin is csr
 *   GPU  csr_thread   a thread for each row
 *        csr_lanes    several lanes for each row, so that loads coalesce
 *        coo_atomic   a thread for each entry, so skew does not matter
 *        ell_thread   a thread for each row, coalesced by the layout
 *        any_thread   the loop of any_format; its twin is csr_thread
 *        cusparse     the library's answer
 */
// warptrend: sources = spmv.cu spmv_cusparse.cu
// warptrend: gpulibraries = cusparse
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "spmv.h"

#include <float.h>

/* Under skew, the first row of each group takes half of the others' entries. */
enum { GROUP = 8 };

static int32_t length_of_row(const struct spmv *p, int32_t row)
{
    if (strcmp(p->skew, "none") == 0 || row >= p->n - p->n % GROUP) {
        return p->per_row;
    }
    const int32_t given = (p->per_row + 1) / 2;
    return row % GROUP ? p->per_row - given : p->per_row + (GROUP - 1) * given;
}

WT_BENCHMARK(spmv)
{
    WT_AXIS(n, 1 << 11, 1 << 17);
    WT_AXIS(per_row, 4, 32);
    WT_AXIS_TEXT(skew, "none", "heavy");
    p->entries = (int64_t)p->n * p->per_row;
    if (p->n < 1 || p->per_row < 1 || p->entries > INT32_MAX / GROUP) {
        wt_fail(run, "the matrix must have from 1 to %d entries", INT32_MAX / GROUP);
        return;
    }
    p->longest = length_of_row(p, 0);
    WT_INPUT(offsets, p->n + 1);
    WT_INPUT(columns, p->entries);
    WT_INPUT(values, p->entries);
    WT_INPUT(x, p->n);
    WT_RANGE(columns, 0, p->n);
    WT_RANGE(values, 0.5, 1.5);
    WT_RANGE(x, 0.5, 1.5);
    WT_OUTPUT(y, p->n);
    WT_TOLERANCE(y, (p->longest + 3) * (FLT_EPSILON / 2.0), 0);
    WT_WORK(8 * p->entries + 12.0 * p->n, 2 * p->entries);
    WT_ARITHMETIC("fp32");

    WT_CHECK_CASE("one", "n=1,per_row=1");
    WT_CHECK_CASE("empty rows", "n=67,per_row=1,skew=heavy");
    WT_CHECK_CASE("odd", "n=131,per_row=37,skew=heavy");
}

WT_GENERATOR(spmv)
{
    int32_t *offsets = (int32_t *)p->offsets;
    offsets[0] = 0;
    for (int32_t row = 0; row < p->n; row++) {
        offsets[row + 1] = offsets[row] + length_of_row(p, row);
    }
}

WT_REFERENCE(spmv)
{
    for (int32_t row = 0; row < p->n; row++) {
        double total = 0;
        for (int32_t e = p->offsets[row]; e < p->offsets[row + 1]; e++) {
            total += (double)p->values[e] * p->x[p->columns[e]];
        }
        p->y[row] = (float)total;
    }
}

WT_CPU_VARIANT(spmv, csr)
{
    for (int32_t row = 0; row < p->n; row++) {
        p->y[row] = multiply_csr_row(p, row);
    }
}

WT_CPU_VARIANT(spmv, csr_threads)
{
#pragma omp parallel for
    for (int32_t row = 0; row < p->n; row++) {
        p->y[row] = multiply_csr_row(p, row);
    }
}

WT_CONFIGURE(spmv, coo)
{
    WT_SCRATCH(rows, p->entries);
}

WT_CONVERT(spmv, coo)
{
    for (int32_t row = 0; row < p->n; row++) {
        convert_row_to_coo(p, row);
    }
}

WT_CPU_VARIANT(spmv, coo)
{
    memset(p->y, 0, p->n * sizeof *p->y);
    for (int64_t e = 0; e < p->entries; e++) {
        p->y[p->rows[e]] += p->values[e] * p->x[p->columns[e]];
    }
}

WT_CONFIGURE(spmv, ell)
{
    declare_ell(p, run);
}

WT_CONVERT(spmv, ell)
{
    for (int32_t row = 0; row < p->n; row++) {
        convert_row_to_ell(p, row);
    }
}

WT_CPU_VARIANT(spmv, ell)
{
    const struct spmv a = *p;
    memset(a.y, 0, a.n * sizeof *a.y);
    for (int64_t k = 0; k < a.longest; k++) {
#pragma omp simd
        for (int32_t row = 0; row < a.n; row++) {
            a.y[row] += a.ell_values[k * a.n + row] * a.x[a.ell_columns[k * a.n + row]];
        }
    }
}

WT_CONFIGURE(spmv, any_format)
{
    WT_TWIN(csr);
}

WT_CPU_VARIANT(spmv, any_format)
{
    const struct strided_matrix matrix = view_of(p);
    for (int32_t row = 0; row < p->n; row++) {
        p->y[row] = multiply_any_row(matrix, p->x, row);
    }
}
