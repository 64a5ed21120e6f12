// Someone else on the GPU. It makes the file $TENANT_FILE, and stays until that is removed.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.cuh"
#include "warptrend.h"

struct tenant {
    int64_t works;
    const float *x;
    float *y;
};

WT_BENCHMARK(tenant)
{
    WT_AXIS(works, 0);
    WT_INPUT(x, 1);
    WT_OUTPUT(y, 1);
}

WT_REFERENCE(tenant)
{
    *p->y = *p->x;
}

static void pass_time(const tenant *p, cudaStream_t stream)
{
    if (p->works) {
        spin_then_copy<<<1, 1, 0, stream>>>(20000, p->x, p->y);
        cudaStreamSynchronize(stream);
    } else {
        usleep(20000);
    }
}

WT_SETUP(tenant, stays)
{
    // Two seconds, by when NVML has noticed.
    for (int i = 0; i < 100; i++) {
        pass_time(p, run->stream);
    }
    const char *path = getenv("TENANT_FILE");
    FILE *file = path ? fopen(path, "w") : nullptr;
    if (!file || fclose(file) != 0) {
        wt_fail(run, "cannot make $TENANT_FILE");
        return;
    }
    while (access(path, F_OK) == 0) {
        pass_time(p, run->stream);
    }
}

WT_GPU_VARIANT(tenant, stays)
{
    spin_then_copy<<<1, 1, 0, run->stream>>>(0, p->x, p->y);
}
