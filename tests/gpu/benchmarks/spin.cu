// Work that takes `us` microseconds on the GPU, launched in every way that a timer must see.
#include <cuda.h>
#include <nvtx3/nvToolsExt.h>

#include "spin.cuh"
#include "warptrend.h"

struct spin {
    int64_t us;
    const float *x;
    float *y;
    float *halfway;
};

WT_BENCHMARK(spin)
{
    WT_AXIS(us, 100);
    WT_INPUT(x, 1);
    WT_OUTPUT(y, 1);
    WT_SCRATCH(halfway, 1);
}

WT_REFERENCE(spin)
{
    *p->y = *p->x;
}

WT_GPU_VARIANT(spin, plain)
{
    spin_then_copy<<<1, 1, 0, run->stream>>>(p->us, p->x, p->y);
}

// Nothing joins this stream to the harness's, which gets only a short kernel.
WT_SETUP(spin, side_stream)
{
    cudaStreamCreateWithFlags((cudaStream_t *)&run->state, cudaStreamNonBlocking);
}

WT_GPU_VARIANT(spin, side_stream)
{
    spin_then_copy<<<1, 1, 0, (cudaStream_t)run->state>>>(p->us, p->x, p->y);
    spin_then_copy<<<1, 1, 0, run->stream>>>(0, p->x, p->halfway);
}

WT_TEARDOWN(spin, side_stream)
{
    cudaStreamDestroy((cudaStream_t)run->state);
}

// Both kernels share the correlation id of the graph's launch.
WT_SETUP(spin, graph)
{
    cudaGraph_t graph;
    cudaStreamBeginCapture(run->stream, cudaStreamCaptureModeGlobal);
    spin_then_copy<<<1, 1, 0, run->stream>>>(p->us / 2, p->x, p->halfway);
    spin_then_copy<<<1, 1, 0, run->stream>>>(p->us / 2, p->halfway, p->y);
    cudaStreamEndCapture(run->stream, &graph);
    cudaGraphInstantiate((cudaGraphExec_t *)&run->state, graph, 0);
    cudaGraphDestroy(graph);
}

WT_GPU_VARIANT(spin, graph)
{
    cudaGraphLaunch((cudaGraphExec_t)run->state, run->stream);
}

WT_TEARDOWN(spin, graph)
{
    cudaGraphExecDestroy((cudaGraphExec_t)run->state);
}

// Libraries launch this way, and leave no record of a runtime call.
WT_SETUP(spin, driver)
{
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion("cuLaunchKernel", &run->state, 12000, cudaEnableDefault);
#else
    cudaGetDriverEntryPoint("cuLaunchKernel", &run->state, cudaEnableDefault);
#endif
    if (!run->state) {
        wt_fail(run, "the driver has no cuLaunchKernel");
    }
}

WT_GPU_VARIANT(spin, driver)
{
    cudaFunction_t function = nullptr;
    cudaGetFuncBySymbol(&function, (const void *)spin_then_copy);

    void *arguments[] = {&p->us, &p->x, &p->y};
    const auto launch = (decltype(&cuLaunchKernel))run->state;
    const CUresult result = launch(function, 1, 1, 1, 1, 1, 1, 0, run->stream, arguments, nullptr);
    if (result != CUDA_SUCCESS) {
        wt_fail(run, "cuLaunchKernel returned %d", (int)result);
    }
}

// The kernels run after their ranges have closed.
WT_GPU_VARIANT(spin, ranges)
{
    nvtxRangePushA("whole");

    nvtxRangePushA("quarter");
    spin_then_copy<<<1, 1, 0, run->stream>>>(p->us / 4, p->x, p->halfway);
    nvtxRangePop();

    nvtxRangePushA("nothing");
    nvtxRangePop();

    spin_then_copy<<<1, 1, 0, run->stream>>>(p->us - p->us / 4, p->halfway, p->y);
    nvtxRangePop();
}
