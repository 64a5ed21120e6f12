// Work that takes `us` microseconds on a GPU other than the first, which a timer must see.
#include "spin.cuh"
#include "warptrend.h"

struct several {
    int64_t us;
    const float *x;
    float *y;
    float *from[WT_MAX_GPUS];
    float *to[WT_MAX_GPUS];
};

WT_BENCHMARK(several)
{
    WT_AXIS(us, 100);
    WT_INPUT(x, 1);
    WT_OUTPUT(y, 1);
}

WT_REFERENCE(several)
{
    *p->y = *p->x;
}

static void take_gpus(several *p, wt_run *run)
{
    WT_GPUS(2);
    for (int gpu = 0; gpu < run->gpus; gpu++) {
        WT_SCRATCH_ON(gpu, from[gpu], 1);
        WT_SCRATCH_ON(gpu, to[gpu], 1);
    }
}

// The answer travels to the last GPU and back, and that one stays current.
static void go_through_last(const several *p, wt_run *run, cudaStream_t stream)
{
    const int last = run->gpus - 1;
    cudaSetDevice(last);
    cudaMemcpyPeerAsync(p->from[last], last, p->x, 0, sizeof(float), stream);
    spin_then_copy<<<1, 1, 0, stream>>>(p->us, p->from[last], p->to[last]);
    cudaMemcpyPeerAsync(p->y, 0, p->to[last], last, sizeof(float), stream);
}

WT_GPU_VARIANT(several, alone)
{
    int visible = 0;
    if (wt_cuda_ok(run, cudaGetDeviceCount(&visible)) && visible != 1) {
        wt_fail(run, "it sees %d GPUs", visible);
    }
    spin_then_copy<<<1, 1, 0, run->stream>>>(p->us, p->x, p->y);
}

// Nothing joins the last GPU's stream to the first, which gets only a short kernel.
WT_CONFIGURE(several, far)
{
    take_gpus(p, run);
}

WT_GPU_VARIANT(several, far)
{
    spin_then_copy<<<1, 1, 0, run->stream>>>(0, p->x, p->to[0]);
    go_through_last(p, run, run->streams[run->gpus - 1]);
}

// All of them work at once, so their times must not add up.
WT_CONFIGURE(several, together)
{
    take_gpus(p, run);
}

WT_GPU_VARIANT(several, together)
{
    for (int gpu = 0; gpu + 1 < run->gpus; gpu++) {
        cudaSetDevice(gpu);
        spin_then_copy<<<1, 1, 0, run->streams[gpu]>>>(p->us, p->from[gpu], p->to[gpu]);
    }
    go_through_last(p, run, run->streams[run->gpus - 1]);
}

// No stream of the harness's waits for this one.
WT_CONFIGURE(several, side_stream)
{
    take_gpus(p, run);
}

WT_SETUP(several, side_stream)
{
    cudaSetDevice(run->gpus - 1);
    cudaStreamCreateWithFlags((cudaStream_t *)&run->state, cudaStreamNonBlocking);
}

WT_GPU_VARIANT(several, side_stream)
{
    go_through_last(p, run, (cudaStream_t)run->state);
}

WT_TEARDOWN(several, side_stream)
{
    cudaStreamDestroy((cudaStream_t)run->state);
}
