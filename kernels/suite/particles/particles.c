/*
 * particles: each particle's height after one step, with a bounce off the floor. The step reads
 * two of a particle's eight members.
 *
 *   CPU  aos                  an array of structs, with a branch and an exponential inside
 *        aos_hoisted          the exponential is computed once
 *        aos_branch_free      arithmetic in place of the branch, which half of them take
 *        soa                  a struct of arrays, converted first: fewer bytes, and vectors
 *        soa_threads          every core takes particles
 *   GPU  structs              as aos
 *        structs_hoisted      as aos_hoisted
 *        structs_branch_free  as aos_branch_free
 *        arrays               as soa, whose loads coalesce
 */
// warptrend: sources = particles.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "particles.h"

#include <float.h>

WT_BENCHMARK(particles)
{
    WT_AXIS(n, 1 << 12, 1 << 17, 1 << 22);
    p->step = 0.25F;
    p->drag = 0.1F;
    WT_BUFFER(all, WT_ROLE_INPUT, WT_F32, p->n * (int64_t)(sizeof *p->all / sizeof(float)));
    WT_OUTPUT(heights, p->n);
    WT_TOLERANCE(heights, 0, 4 * FLT_EPSILON); /* absolute, since a height can cancel to nothing */
    WT_WORK(12 * p->n, 3 * p->n);
    WT_ARITHMETIC("fp32");

    WT_CHECK_CASE("empty", "n=0");
    WT_CHECK_CASE("odd", "n=1031");
}

WT_REFERENCE(particles)
{
    const double reach = p->step * exp(-(double)p->drag * p->step);
    for (int64_t i = 0; i < p->n; i++) {
        const double y = p->all[i].y + reach * p->all[i].vy;
        p->heights[i] = (float)(y < 0 ? -y / 2 : y);
    }
}

/* The compiler cannot hoist it: for all it knows, a store to the heights changes the drag. */
WT_CPU_VARIANT(particles, aos)
{
    for (int64_t i = 0; i < p->n; i++) {
        p->heights[i] = bounce_branching(p->all[i].y + reach_of(p) * p->all[i].vy);
    }
}

WT_CPU_VARIANT(particles, aos_hoisted)
{
    const float reach = reach_of(p);
    for (int64_t i = 0; i < p->n; i++) {
        p->heights[i] = bounce_branching(p->all[i].y + reach * p->all[i].vy);
    }
}

WT_CPU_VARIANT(particles, aos_branch_free)
{
    const float reach = reach_of(p);
    for (int64_t i = 0; i < p->n; i++) {
        p->heights[i] = bounce_branch_free(p->all[i].y + reach * p->all[i].vy);
    }
}

static void convert(const struct particles *p)
{
    for (int64_t i = 0; i < p->n; i++) {
        p->y[i] = p->all[i].y;
        p->vy[i] = p->all[i].vy;
    }
}

WT_CONFIGURE(particles, soa)
{
    declare_arrays(p, run);
}

WT_CONVERT(particles, soa)
{
    convert(p);
}

WT_CPU_VARIANT(particles, soa)
{
    const float reach = reach_of(p);
#pragma omp simd
    for (int64_t i = 0; i < p->n; i++) {
        p->heights[i] = bounce_branch_free(p->y[i] + reach * p->vy[i]);
    }
}

WT_CONFIGURE(particles, soa_threads)
{
    declare_arrays(p, run);
}

WT_CONVERT(particles, soa_threads)
{
    convert(p);
}

WT_CPU_VARIANT(particles, soa_threads)
{
    const struct particles a = *p;
    const float reach = reach_of(p);
#pragma omp parallel for simd
    for (int64_t i = 0; i < a.n; i++) {
        a.heights[i] = bounce_branch_free(a.y[i] + reach * a.vy[i]);
    }
}
