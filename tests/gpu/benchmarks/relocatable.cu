// A kernel that calls a device function of another file.
// warptrend: sources = relocatable_twice.cu
// warptrend: nvccflags = -rdc=true
#include "warptrend.h"

__device__ float twice(float value);

struct relocatable {
    const float *x;
    float *y;
};

WT_BENCHMARK(relocatable)
{
    WT_INPUT(x, 1);
    WT_OUTPUT(y, 1);
}

WT_REFERENCE(relocatable)
{
    *p->y = 2 * *p->x;
}

__global__ void call_twice(const float *x, float *y)
{
    *y = twice(*x);
}

WT_GPU_VARIANT(relocatable, across_files)
{
    call_twice<<<1, 1, 0, run->stream>>>(p->x, p->y);
}
