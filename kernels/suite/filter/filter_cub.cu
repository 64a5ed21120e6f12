// CUB's selection. It has a file of its own because it compiles slowly, and the cache is by file.
#include "filter.h"

#include <cub/device/device_select.cuh>

namespace
{

struct workspace {
    void *memory;
    size_t bytes;
};

struct below {
    int32_t limit;

    __device__ bool operator()(int32_t value) const
    {
        return value < limit;
    }
};

// Given no memory, CUB only says how much it needs.
cudaError_t select_passing(const filter &p, workspace &space, cudaStream_t stream)
{
    return cub::DeviceSelect::If(space.memory, space.bytes, p.x, p.kept, p.count,
                                 static_cast<int>(p.n), below{p.limit}, stream);
}

} // namespace

WT_CONFIGURE(filter, cub)
{
    if (p->n > INT32_MAX) {
        wt_skip(run, "older versions of CUB take the length as an int");
    }
}

// Not WT_SCRATCH: the size comes from a CUDA call, which WT_CONFIGURE may not make.
WT_SETUP(filter, cub)
{
    auto *space = new workspace{};
    run->state = space;
    if (wt_cuda_ok(run, select_passing(*p, *space, run->stream))) {
        wt_cuda_ok(run, cudaMalloc(&space->memory, space->bytes));
    }
}

WT_GPU_VARIANT(filter, cub)
{
    wt_cuda_ok(run, select_passing(*p, *static_cast<workspace *>(run->state), run->stream));
}

WT_TEARDOWN(filter, cub)
{
    auto *space = static_cast<workspace *>(run->state);
    wt_cuda_ok(run, cudaFree(space->memory));
    delete space;
}
