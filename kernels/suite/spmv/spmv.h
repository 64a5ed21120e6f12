#ifndef SPMV_H
#define SPMV_H

#include "warptrend.h"

struct spmv {
    int32_t n;
    int32_t per_row; /* entries, on average */
    const char *skew;
    int32_t longest; /* row */
    int64_t entries;
    const int32_t *offsets; /* CSR */
    const int32_t *columns;
    const float *values;
    const float *x;
    float *y;
    int32_t *rows;        /* scratch: COO's row of each entry */
    int32_t *ell_columns; /* scratch: entry k of row r is at k * n + r, padded with zeros */
    float *ell_values;
};

static inline void declare_ell(struct spmv *p, wt_run *run)
{
    WT_SCRATCH(ell_columns, (int64_t)p->longest * p->n);
    WT_SCRATCH(ell_values, (int64_t)p->longest * p->n);
}

WT_INLINE void convert_row_to_coo(const struct spmv *p, int64_t row)
{
    for (int32_t e = p->offsets[row]; e < p->offsets[row + 1]; e++) {
        p->rows[e] = (int32_t)row;
    }
}

WT_INLINE void convert_row_to_ell(const struct spmv *p, int64_t row)
{
    for (int64_t k = 0; k < p->longest; k++) {
        const int64_t e = p->offsets[row] + k;
        const bool is_real = e < p->offsets[row + 1];
        p->ell_columns[k * p->n + row] = is_real ? p->columns[e] : 0;
        p->ell_values[k * p->n + row] = is_real ? p->values[e] : 0;
    }
}

WT_INLINE float multiply_csr_row(const struct spmv *p, int64_t row)
{
    float total = 0;
    for (int32_t e = p->offsets[row]; e < p->offsets[row + 1]; e++) {
        total += p->values[e] * p->x[p->columns[e]];
    }
    return total;
}

/* A matrix in any format in which a row's entries are evenly spaced. */
struct strided_matrix {
    const int32_t *offsets; /* NULL if every row has `width` entries and starts at its number */
    int64_t width;
    int64_t stride;
    const int32_t *columns;
    const float *values;
};

WT_INLINE struct strided_matrix view_of(const struct spmv *p)
{
    const struct strided_matrix csr = {p->offsets, 0, 1, p->columns, p->values};
    const struct strided_matrix ell = {NULL, p->longest, p->n, p->ell_columns, p->ell_values};
    return p->ell_columns ? ell : csr;
}

WT_INLINE float multiply_any_row(struct strided_matrix m, const float *x, int64_t row)
{
    const int64_t first = m.offsets ? m.offsets[row] : row;
    const int64_t count = m.offsets ? m.offsets[row + 1] - first : m.width;
    float total = 0;
    for (int64_t k = 0; k < count; k++) {
        total += m.values[first + k * m.stride] * x[m.columns[first + k * m.stride]];
    }
    return total;
}

#endif
