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

    /* For the variants on several GPUs. GPU 0 needs none of these: it has the buffers above. */
    int64_t head_start; /* an axis of replicated alone: the further rows that GPU 0 takes */
    float *query_on[WT_MAX_GPUS];
    float *rows_on[WT_MAX_GPUS];
    float *distances_on[WT_MAX_GPUS];
};

#ifdef __CUDACC__
/* row_vector if its loads would be aligned, and else row_warp, on the current GPU. */
void launch_rows(const l2_batch &p, cudaStream_t stream);
#endif

WT_INLINE float square(float value)
{
    return value * value;
}

#endif
