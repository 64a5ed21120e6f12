// Two kernels of `us` microseconds together, between whose launches the host dawdles.
#include <unistd.h>

#include "spin.cuh"
#include "warptrend.h"

struct gaps {
    int64_t us;
    int64_t host_us;
    const float *x;
    float *y;
    float *halfway;
};

WT_BENCHMARK(gaps)
{
    WT_AXIS(us, 100);
    WT_AXIS(host_us, 2000);
    WT_INPUT(x, 1);
    WT_OUTPUT(y, 1);
    WT_SCRATCH(halfway, 1);
}

WT_REFERENCE(gaps)
{
    *p->y = *p->x;
}

static void launch_apart(const gaps *p, cudaStream_t stream, bool waits)
{
    spin_then_copy<<<1, 1, 0, stream>>>(p->us / 2, p->x, p->halfway);
    if (waits) {
        cudaStreamSynchronize(stream);
    }
    usleep((useconds_t)p->host_us);
    spin_then_copy<<<1, 1, 0, stream>>>(p->us / 2, p->halfway, p->y);
}

WT_GPU_VARIANT(gaps, sleeps)
{
    launch_apart(p, run->stream, false);
}

// As a launcher does that takes no stream.
WT_GPU_VARIANT(gaps, on_default_stream)
{
    launch_apart(p, nullptr, false);
}

// Behind a gate that never gave up, this would wait for ever.
WT_GPU_VARIANT(gaps, synchronizes)
{
    launch_apart(p, run->stream, true);
}

WT_SETUP(gaps, on_unheld_stream)
{
    cudaStreamCreateWithFlags((cudaStream_t *)&run->state, cudaStreamNonBlocking);
}

WT_GPU_VARIANT(gaps, on_unheld_stream)
{
    launch_apart(p, (cudaStream_t)run->state, false);
}

WT_TEARDOWN(gaps, on_unheld_stream)
{
    cudaStreamDestroy((cudaStream_t)run->state);
}
