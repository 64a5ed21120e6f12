#ifndef L2_BATCH_H
#define L2_BATCH_H

#include "warptrend.h"

/* Columns are padded to a multiple of this many floats, so that each starts a cache line. */
enum { COLUMN_ALIGNMENT = 32 };

struct l2_batch {
    int64_t n;     /* vectors in the batch */
    int64_t dim;   /* coordinates in a vector */
    int64_t pitch; /* floats from one column to the next */
    int lanes;     /* an axis of row_vector alone: the threads that share a row */
    const float *query;
    const float *rows; /* coordinate d of vector i is rows[i * dim + d] */
    float *columns;    /* and, once converted, columns[d * pitch + i] */
    float *distances;
};

WT_INLINE float square(float value)
{
    return value * value;
}

#endif
