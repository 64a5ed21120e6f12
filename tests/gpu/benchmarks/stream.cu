// One kernel that is bound by memory, for comparing timers and runs.
#include "warptrend.h"

struct stream {
    int64_t n;
    const float *x;
    float *y;
};

WT_BENCHMARK(stream)
{
    WT_AXIS(n, 1 << 25);
    WT_INPUT(x, p->n);
    WT_OUTPUT(y, p->n);
    WT_WORK(8 * p->n, p->n);
}

WT_REFERENCE(stream)
{
    for (int64_t i = 0; i < p->n; i++) {
        p->y[i] = 2 * p->x[i];
    }
}

__global__ void stream_scale(stream a)
{
    const int64_t i = blockIdx.x * (int64_t)blockDim.x + threadIdx.x;
    if (i < a.n) {
        a.y[i] = 2 * a.x[i];
    }
}

WT_GPU_VARIANT(stream, scale)
{
    stream_scale<<<wt_blocks(p->n, 256), 256, 0, run->stream>>>(*p);
}
