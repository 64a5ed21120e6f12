/* The few functions of libcuda.so.1 that are looked up by name. The runtime has the state. */
#include <cuda.h>

#include "runtime/devices.h"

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
