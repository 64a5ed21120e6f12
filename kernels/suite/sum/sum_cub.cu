// CUB's reduction. It has a file of its own because it compiles slowly, and the cache is by file.
#include "sum.h"

#include <cub/device/device_reduce.cuh>

namespace
{

struct workspace {
    void *memory;
    size_t bytes;
};

// Given no memory, CUB only says how much it needs.
cudaError_t reduce(const sum &p, workspace &space, cudaStream_t stream)
{
    return cub::DeviceReduce::Sum(space.memory, space.bytes, p.x, p.total, p.n, stream);
}

} // namespace

// Not WT_SCRATCH: the size comes from a CUDA call, which WT_CONFIGURE may not make.
WT_SETUP(sum, cub)
{
    auto *space = new workspace{};
    run->state = space;
    if (wt_cuda_ok(run, reduce(*p, *space, run->stream))) {
        wt_cuda_ok(run, cudaMalloc(&space->memory, space->bytes));
    }
}

WT_GPU_VARIANT(sum, cub)
{
    wt_cuda_ok(run, reduce(*p, *static_cast<workspace *>(run->state), run->stream));
}

WT_TEARDOWN(sum, cub)
{
    auto *space = static_cast<workspace *>(run->state);
    wt_cuda_ok(run, cudaFree(space->memory));
    delete space;
}
