#ifndef TOPK_H
#define TOPK_H

#include "warptrend.h"

enum { K = 32, DIM = 16 };

/* A key is a distance above an index, so that there are no ties. This one is after all others. */
#define NO_KEY INT64_MAX

struct topk {
    int64_t n;
    const int16_t *query;
    const int16_t *columns; /* coordinate d of vector i is columns[d * n + i] */
    int64_t *nearest;       /* K keys, ascending */
    int32_t *distances;     /* scratch, for the staged variants */
    int64_t *candidates;    /* scratch, between passes on the GPU */
};

WT_INLINE int32_t distance_to(const struct topk *p, int64_t i)
{
    int32_t total = 0;
    for (int d = 0; d < DIM; d++) {
        const int32_t difference = p->columns[d * p->n + i] - p->query[d];
        total += difference * difference;
    }
    return total;
}

WT_INLINE int64_t key_of(int32_t distance, int64_t i)
{
    return (int64_t)distance << 32 | i;
}

WT_INLINE void heap_clear(int64_t *heap)
{
    for (int i = 0; i < K; i++) {
        heap[i] = NO_KEY;
    }
}

/* Puts `key` in place of the largest of `size` keys, which is the first. */
WT_INLINE void heap_replace(int64_t *heap, int size, int64_t key)
{
    int hole = 0;
    for (int child = 1; child < size; child = 2 * hole + 1) {
        child += child + 1 < size && heap[child + 1] > heap[child];
        if (heap[child] <= key) {
            break;
        }
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = key;
}

WT_INLINE void heap_offer(int64_t *heap, int64_t key)
{
    if (key < heap[0]) {
        heap_replace(heap, K, key);
    }
}

#endif
