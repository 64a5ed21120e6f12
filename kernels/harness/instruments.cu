#include "instruments.h"

namespace
{

constexpr int sweep_threads = 256;
constexpr int sweep_blocks_per_multiprocessor = 4;

// Far above a tick of the timer, and far below the time slice that another context gets.
constexpr uint64_t absence_ns = 50000;

__device__ uint64_t device_time()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void warptrend_sweep(uint4 *zeros, size_t count)
{
    const size_t stride = (size_t)gridDim.x * blockDim.x;
    unsigned seen = 0;
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
        const uint4 words = zeros[i];
        seen |= words.x | words.y | words.z | words.w;
    }
    // Never true, which the compiler cannot know, so the loads stay.
    if (seen != 0) {
        zeros->x = seen;
    }
}

__global__ void warptrend_gate(Mailbox *mailbox, uint64_t patience_ns)
{
    const uint64_t deadline = device_time() + patience_ns;
    bool is_late = false;
    while (!mailbox->gate_is_open) {
        // The gate is read once more after the deadline, in case this kernel was off the GPU.
        if (is_late) {
            mailbox->gate_gave_up = 1;
            return;
        }
        is_late = device_time() > deadline;
    }
}

__global__ void warptrend_sentry(Mailbox *mailbox, uint64_t duration_ns)
{
    const uint64_t start = device_time();
    uint64_t last = start;
    uint64_t absent = 0;
    while (last - start < duration_ns) {
        const uint64_t now = device_time();
        if (now - last > absence_ns) {
            absent += now - last;
        }
        last = now;
    }
    mailbox->watched_ns = last - start;
    mailbox->absent_ns = absent;
}

} // namespace

cudaError_t instrument_sweep(void *zeros, size_t size, int multiprocessors, cudaStream_t stream)
{
    const int blocks = size > 0 ? sweep_blocks_per_multiprocessor * multiprocessors : 1;
    warptrend_sweep<<<blocks, sweep_threads, 0, stream>>>((uint4 *)zeros, size / sizeof(uint4));
    return cudaGetLastError();
}

cudaError_t instrument_gate(Mailbox *mailbox, uint64_t patience_ns, cudaStream_t stream)
{
    warptrend_gate<<<1, 1, 0, stream>>>(mailbox, patience_ns);
    return cudaGetLastError();
}

cudaError_t instrument_sentry(Mailbox *mailbox, uint64_t duration_ns, cudaStream_t stream)
{
    warptrend_sentry<<<1, 1, 0, stream>>>(mailbox, duration_ns);
    return cudaGetLastError();
}
