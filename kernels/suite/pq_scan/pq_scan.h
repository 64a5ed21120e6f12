#ifndef PQ_SCAN_H
#define PQ_SCAN_H

#include "warptrend.h"

/* A code has a byte for each part of a vector, which names one of that part's centroids. */
enum { PARTS = 16, PART_DIM = 8, DIM = PARTS * PART_DIM, CENTROIDS = 256 };
enum { TABLE_SIZE = PARTS * CENTROIDS, K = 32 };

/* A key is a distance above an index. This one is an infinite distance above the index -1. */
#define NO_KEY INT64_C(0x7f800000ffffffff)

struct pq_scan {
    int64_t n;
    int64_t batch;
    const float *queries;  /* batch rows of DIM */
    const float *codebook; /* coordinate d of centroid c is codebook[d * CENTROIDS + c] */
    const uint8_t *codes;  /* n rows of PARTS */
    float *distances;      /* K for each query, ascending; infinite past the n-th */
    int32_t *nearest;      /* the codes that are so far away; -1 past the n-th */

    int64_t slices;   /* among how many workers one query's codes are shared */
    float *tables;    /* scratch */
    float *staged;    /* scratch: every distance, where selection is a step apart */
    int64_t *lists;   /* scratch: the K best keys of each slice of each query */
    uint8_t *columns; /* scratch: the codes, transposed */
};

/* Entry part * CENTROIDS + c of a query's table: how far that part is from its centroid c. */
WT_INLINE float table_entry(const struct pq_scan *p, int64_t query, int part, int c)
{
    float total = 0;
    for (int64_t d = (int64_t)part * PART_DIM; d < (int64_t)(part + 1) * PART_DIM; d++) {
        const float difference = p->codebook[d * CENTROIDS + c] - p->queries[query * DIM + d];
        total += difference * difference;
    }
    return total;
}

/* Floats that are not negative are in the same order as their bits. */
WT_INLINE int64_t key_of(float distance, int64_t i)
{
    int32_t bits;
    memcpy(&bits, &distance, sizeof bits);
    return (int64_t)bits << 32 | i;
}

WT_INLINE float distance_of(int64_t key)
{
    const int32_t bits = (int32_t)(key >> 32);
    float distance;
    memcpy(&distance, &bits, sizeof distance);
    return distance;
}

WT_INLINE void answer(const struct pq_scan *p, int64_t query, int k, int64_t key)
{
    p->distances[query * K + k] = distance_of(key);
    p->nearest[query * K + k] = (int32_t)key;
}

/* Slices are whole runs of this many codes, but for the last. */
enum { RUN = 64 };

WT_INLINE int64_t slice_start(const struct pq_scan *p, int64_t slice)
{
    const int64_t runs = (p->n + RUN - 1) / RUN;
    return wt_min(runs * slice / p->slices * RUN, p->n);
}

/* Enough for `searches` to occupy `workers`, unless a slice would not repay its own table. */
WT_INLINE int64_t slices_for(int64_t n, int64_t searches, int64_t workers, int64_t least_codes)
{
    return wt_min(wt_blocks(workers, searches), wt_blocks(n, least_codes));
}

#endif
