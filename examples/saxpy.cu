// clang-format off
#include "warptrend.h"

struct saxpy { int64_t n; const float *x; float *y; };

WT_BENCHMARK(saxpy) {
    WT_AXIS(n, 1 << 16, 1 << 20, 1 << 24);
    WT_INPUT(x, p->n);
    WT_INOUT(y, p->n);
    WT_WORK(12 * p->n, 2 * p->n);
}
WT_REFERENCE(saxpy) { for (int64_t i = 0; i < p->n; i++) p->y[i] += 2 * p->x[i]; }

__global__ void naive(saxpy a) {
    int64_t i = blockIdx.x * (int64_t)blockDim.x + threadIdx.x;
    if (i < a.n) a.y[i] += 2 * a.x[i];
}
WT_GPU_VARIANT(saxpy, naive) { naive<<<wt_blocks(p->n, 256), 256, 0, run->stream>>>(*p); }
