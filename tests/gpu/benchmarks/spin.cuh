// A kernel whose duration is known, because it watches the GPU's own clock.
#ifndef SPIN_CUH
#define SPIN_CUH

#include <stdint.h>

__device__ inline uint64_t gpu_nanoseconds()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// Runs on one thread, and ends by copying one value.
extern "C" __global__ void spin_then_copy(int64_t microseconds, const float *from, float *to)
{
    const uint64_t end = gpu_nanoseconds() + microseconds * 1000;
    while (gpu_nanoseconds() < end) {
    }
    *to = *from;
}

#endif
