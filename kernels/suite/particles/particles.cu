// The GPU variants of particles.c.
#include "particles.h"

constexpr int BLOCK = 256;

template <bool is_hoisted, float bounce(float)>
static __global__ void particles_structs(particles p, float reach)
{
    const int64_t i = wt_thread();
    if (i < p.n) {
        p.heights[i] = bounce(p.all[i].y + (is_hoisted ? reach : reach_of(&p)) * p.all[i].vy);
    }
}

template <bool is_hoisted, float bounce(float)> static void launch(const particles &p, wt_run *run)
{
    const unsigned blocks = wt_blocks(p.n, BLOCK);
    particles_structs<is_hoisted, bounce><<<blocks, BLOCK, 0, run->stream>>>(p, reach_of(&p));
}

WT_GPU_VARIANT(particles, structs)
{
    launch<false, bounce_branching>(*p, run);
}

WT_GPU_VARIANT(particles, structs_hoisted)
{
    launch<true, bounce_branching>(*p, run);
}

WT_GPU_VARIANT(particles, structs_branch_free)
{
    launch<true, bounce_branch_free>(*p, run);
}

static __global__ void particles_convert(particles p)
{
    const int64_t i = wt_thread();
    if (i < p.n) {
        p.y[i] = p.all[i].y;
        p.vy[i] = p.all[i].vy;
    }
}

static __global__ void particles_arrays(particles p, float reach)
{
    const int64_t i = wt_thread();
    if (i < p.n) {
        p.heights[i] = bounce_branch_free(p.y[i] + reach * p.vy[i]);
    }
}

WT_CONFIGURE(particles, arrays)
{
    declare_arrays(p, run);
}

WT_CONVERT(particles, arrays)
{
    particles_convert<<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p);
}

WT_GPU_VARIANT(particles, arrays)
{
    particles_arrays<<<wt_blocks(p->n, BLOCK), BLOCK, 0, run->stream>>>(*p, reach_of(p));
}
