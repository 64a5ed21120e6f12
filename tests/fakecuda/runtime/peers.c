#include "peers.h"

#include "call.h"
#include "devices.h"
#include "machine.h"

static bool is_enabled[GPU_COUNT][GPU_COUNT];

bool peer_reaches(int device, int owner)
{
    return device == owner || is_enabled[device][owner];
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice)
{
    *canAccessPeer = device != peerDevice && !setting("no-peer-access");
    return check_ordinal(device) != cudaSuccess ? check_ordinal(device) : check_ordinal(peerDevice);
}

static cudaError_t enable(int peer, unsigned flags)
{
    int can_access = 0;
    if (cudaDeviceCanAccessPeer(&can_access, context_device(), peer) != cudaSuccess ||
        !can_access) {
        return cudaErrorInvalidDevice;
    }
    if (flags != 0) {
        return cudaErrorInvalidValue;
    }
    if (is_enabled[context_device()][peer]) {
        return cudaErrorPeerAccessAlreadyEnabled;
    }
    is_enabled[context_device()][peer] = true;
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned flags)
{
    return RUNTIME_CALL(cudaDeviceEnablePeerAccess_v4000, enable(peerDevice, flags));
}
