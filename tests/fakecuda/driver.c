/* The few functions of libcuda.so.1 that are looked up by name. The runtime has the state. */
#include <cuda.h>

#include "machine.h"
#include "runtime/devices.h"
#include "runtime/streams.h"

struct CUctx_st {
    int device;
};

CUresult cuDeviceGetCount(int *count)
{
    return cudaGetDeviceCount(count) == cudaSuccess ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    int count = 0;
    *device = ordinal;
    return cuDeviceGetCount(&count) == CUDA_SUCCESS && ordinal < count ? CUDA_SUCCESS
                                                                       : CUDA_ERROR_INVALID_DEVICE;
}

/* CUDA 13's header renames cuDeviceGetUuid to this; CUDA 12's declares both. */
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev)
{
    *uuid = simulated_device_uuid(dev);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active)
{
    *flags = 0;
    *active = simulated_has_context(dev);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    static struct CUctx_st contexts[GPU_COUNT];
    int device = 0;
    if (cudaGetDevice(&device) != cudaSuccess) {
        return CUDA_ERROR_NOT_INITIALIZED;
    }
    contexts[device].device = device;
    *pctx = simulated_has_context(device) ? &contexts[device] : NULL;
    return CUDA_SUCCESS;
}

/* Headers before 12.5 declare neither. Their errors have the same numbers in both APIs. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

CUresult cuCtxRecordEvent(CUcontext hCtx, CUevent hEvent)
{
    return (CUresult)simulated_context_record(hCtx->device, hEvent);
}

CUresult cuCtxWaitEvent(CUcontext hCtx, CUevent hEvent)
{
    return (CUresult)simulated_context_wait(hCtx->device, hEvent);
}
