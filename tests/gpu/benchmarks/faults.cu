// Variants that go wrong on the GPU, each followed by one that must not suffer for it.
#include "spin.cuh"
#include "warptrend.h"

// Far past any deadline that it is run with, yet bounded in case nothing stops it.
constexpr uint64_t OVERSTAY_NS = 30000000000;

struct faults {
    const float *x;
    float *y;
};

WT_BENCHMARK(faults)
{
    WT_INPUT(x, 1);
    WT_OUTPUT(y, 1);
}

WT_REFERENCE(faults)
{
    *p->y = *p->x;
}

__global__ void overstay()
{
    const uint64_t end = gpu_nanoseconds() + OVERSTAY_NS;
    while (gpu_nanoseconds() < end) {
        __nanosleep(1000000);
    }
}

WT_GPU_VARIANT(faults, access_illegal)
{
    spin_then_copy<<<1, 1, 0, run->stream>>>(1, p->x, nullptr);
}

WT_GPU_VARIANT(faults, access_next)
{
    spin_then_copy<<<1, 1, 0, run->stream>>>(1, p->x, p->y);
}

WT_GPU_VARIANT(faults, deadline_missed)
{
    overstay<<<1, 1, 0, run->stream>>>();
}

WT_GPU_VARIANT(faults, deadline_next)
{
    spin_then_copy<<<1, 1, 0, run->stream>>>(1, p->x, p->y);
}

// Right in its answer, and harmless enough on a GPU that only a sanitizer notices.
WT_GPU_VARIANT(faults, overrun)
{
    float *one = nullptr;
    cudaMalloc(&one, sizeof *one);
    spin_then_copy<<<1, 1, 0, run->stream>>>(1, p->x, one + 1);
    spin_then_copy<<<1, 1, 0, run->stream>>>(1, p->x, p->y);
    cudaFree(one);
}
