#ifndef PARTICLES_H
#define PARTICLES_H

#include "warptrend.h"

struct particle {
    float x, y, z;
    float vx, vy, vz;
    float mass, charge;
};

struct particles {
    int64_t n;
    float step; /* in seconds */
    float drag;
    const struct particle *all;
    float *heights;
    float *y; /* scratch: the two members that a step reads, as arrays */
    float *vy;
};

/* The same for every particle. */
WT_INLINE float reach_of(const struct particles *p)
{
    return p->step * expf(-p->drag * p->step);
}

WT_INLINE float bounce_branching(float y)
{
    if (y < 0) {
        return -0.5F * y;
    }
    return y;
}

WT_INLINE float bounce_branch_free(float y)
{
    return 0.25F * y + 0.75F * fabsf(y);
}

static inline void declare_arrays(struct particles *p, wt_run *run)
{
    WT_SCRATCH(y, p->n);
    WT_SCRATCH(vy, p->n);
}

#endif
