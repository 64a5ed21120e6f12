#ifndef STENCIL_H
#define STENCIL_H

#include "warptrend.h"

/* Each pass takes two elements off the length. The input has room for whole 16-byte loads. */
enum { PASSES = 3, HALO = 2 * PASSES, PADDING = 12 };

struct stencil {
    int64_t n;
    const float *x; /* y[i] comes from x[i] to x[i + HALO] */
    float *y;
    float *once; /* scratch, between the loops */
    float *twice;
};

WT_INLINE float smooth(float left, float middle, float right)
{
    return 0.25F * (left + right) + 0.5F * middle;
}

WT_INLINE float smooth_once(const float *x)
{
    return smooth(x[0], x[1], x[2]);
}

WT_INLINE float smooth_twice(const float *x)
{
    return smooth(smooth_once(x), smooth_once(x + 1), smooth_once(x + 2));
}

WT_INLINE float smooth_thrice(const float *x)
{
    return smooth(smooth_twice(x), smooth_twice(x + 1), smooth_twice(x + 2));
}

static inline void declare_intermediates(struct stencil *p, wt_run *run)
{
    WT_SCRATCH(once, p->n + HALO);
    WT_SCRATCH(twice, p->n + HALO);
}

#endif
