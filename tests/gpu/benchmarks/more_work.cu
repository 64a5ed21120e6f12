// A kernel that is bound by memory, and the same with `percent` more to do.
#include "warptrend.h"

struct more_work {
    int64_t n;
    int64_t percent;
    const float *x;
    float *y;
};

WT_BENCHMARK(more_work)
{
    WT_AXIS(n, 1 << 25);
    WT_AXIS(percent, 5);
    WT_INPUT(x, p->n);
    WT_OUTPUT(y, p->n);
}

WT_REFERENCE(more_work)
{
    for (int64_t i = 0; i < p->n; i++) {
        p->y[i] = 2 * p->x[i];
    }
}

// Threads past the end do the first elements again, which have long left L2.
__global__ void scale(more_work a, int64_t threads)
{
    if (wt_thread() < threads) {
        const int64_t i = wt_thread() < a.n ? wt_thread() : wt_thread() - a.n;
        a.y[i] = 2 * a.x[i];
    }
}

static void launch(const more_work &a, int64_t threads, cudaStream_t stream)
{
    scale<<<wt_blocks(threads, 256), 256, 0, stream>>>(a, threads);
}

WT_GPU_VARIANT(more_work, plain)
{
    launch(*p, p->n, run->stream);
}

WT_GPU_VARIANT(more_work, more)
{
    launch(*p, p->n + p->n * p->percent / 100, run->stream);
}
