// CUB's reduction. It has a file of its own because it compiles slowly, and the cache is by file.
#include "sum.h"

#include <cub/device/device_reduce.cuh>

namespace
{

struct workspace {
    void *memory;
    size_t bytes;
};

bool succeeded(wt_run *run, cudaError_t status)
{
    if (status != cudaSuccess) {
        wt_fail(run, "%s", cudaGetErrorString(status));
    }
    return status == cudaSuccess;
}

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
    if (succeeded(run, reduce(*p, *space, run->stream))) {
        succeeded(run, cudaMalloc(&space->memory, space->bytes));
    }
}

WT_GPU_VARIANT(sum, cub)
{
    succeeded(run, reduce(*p, *static_cast<workspace *>(run->state), run->stream));
}

WT_TEARDOWN(sum, cub)
{
    auto *space = static_cast<workspace *>(run->state);
    succeeded(run, cudaFree(space->memory));
    delete space;
}
