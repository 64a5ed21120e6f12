#ifndef TRIANGULAR_H
#define TRIANGULAR_H

#include "warptrend.h"

struct triangular {
    int32_t n;
    const float *x;
    float *gaps; /* of i and j < i, at pairs_before(i) + j */
};

WT_INLINE int64_t pairs_before(int64_t i)
{
    return i * (i - 1) / 2;
}

WT_INLINE void store_gap(const struct triangular *p, int64_t i, int64_t j)
{
    p->gaps[pairs_before(i) + j] = fabsf(p->x[i] - p->x[j]);
}

#endif
