#include "devices.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"
#include "machine.h"

static int visible[GPU_COUNT];
static int visible_count;
static _Thread_local int selected;
static atomic_bool has_context[GPU_COUNT];
static size_t persisting_l2_limits[GPU_COUNT];

static const char *visible_list(void)
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    return list ? list : "0,1,2,3";
}

/* An entry is an index, or a UUID that may be cut short. */
static int gpu_named(const char *entry, size_t length)
{
    for (int gpu = 0; gpu < GPU_COUNT; gpu++) {
        const bool is_index = length == 1 && gpu < CARD_COUNT && entry[0] == '0' + gpu;
        const bool is_uuid = length > strlen("GPU-") && strncmp(entry, gpu_uuid(gpu), length) == 0;
        if (gpu_exists(gpu) && (is_index || is_uuid)) {
            return gpu == SPLIT_CARD && setting("mig") ? CARD_COUNT : gpu;
        }
    }
    return -1;
}

static void load_injection(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    if (initialize) {
        log_event("injected %d", initialize());
    }
}

/* As in the driver, the list ends at its first bad entry, and a MIG instance hides the rest. */
static void start_driver(void)
{
    const char *entry = visible_list();
    while (visible_count < GPU_COUNT) {
        const size_t length = strcspn(entry, ",");
        const int gpu = gpu_named(entry, length);
        if (gpu < 0) {
            break;
        }
        if (gpu >= CARD_COUNT) {
            visible[0] = gpu;
            visible_count = 1;
            break;
        }
        visible[visible_count++] = gpu;
        entry += length + (entry[length] == ',');
    }
    require(dlopen("libcuda.so.1", RTLD_NOW) != NULL, "load the driver");
    load_injection();
}

cudaError_t devices_error(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    require(pthread_once(&once, start_driver) == 0, "start the driver");
    return visible_count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t check_ordinal(int device)
{
    if (devices_error() != cudaSuccess) {
        return devices_error();
    }
    return device >= 0 && device < visible_count ? cudaSuccess : cudaErrorInvalidDevice;
}

int device_gpu(int device)
{
    return visible[device];
}

void context_open(void)
{
    if (has_context[selected]) {
        return;
    }
    has_context[selected] = true;

    const int gpu = visible[selected];
    unsigned others[8];
    const size_t other_count = list_tenants(gpu, others, sizeof others / sizeof others[0]);
    join_tenants(gpu);
    log_event("context gpu=%d others=%zu visible=%s", gpu, other_count, visible_list());
}

int context_device(void)
{
    return selected;
}

bool simulated_has_context(int device)
{
    return has_context[device];
}

cudaError_t cudaSetDevice(int device)
{
    cudaError_t error = check_ordinal(device);
    if (error == cudaSuccess && setting("exclusive") && gpu_setting(visible[device], "tenants")) {
        return cudaErrorDevicesUnavailable;
    }
    if (error == cudaSuccess && gpu_setting(visible[device], "fallen-off")) {
        error = cudaErrorUnknown;
    }
    if (error == cudaSuccess) {
        selected = device;
    }
    return RUNTIME_CALL(cudaSetDevice_v3020, error);
}

cudaError_t cudaGetDevice(int *device)
{
    *device = selected;
    return devices_error();
}

/* On failure the real one leaves the count unwritten too. */
cudaError_t cudaGetDeviceCount(int *count)
{
    if (devices_error() == cudaSuccess) {
        *count = visible_count;
    }
    return devices_error();
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    *driverVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion)
{
    *runtimeVersion = CUDART_VERSION;
    return cudaSuccess;
}

static cudaUUID_t binary_uuid(int gpu)
{
    cudaUUID_t uuid;
    const char *text = gpu_uuid(gpu) + strlen("GPU");
    for (size_t i = 0; i < sizeof uuid.bytes; i++) {
        text += *text == '-';
        const char digits[] = {text[0], text[1], '\0'};
        uuid.bytes[i] = (char)strtoul(digits, NULL, 16);
        text += 2;
    }
    return uuid;
}

cudaUUID_t simulated_device_uuid(int device)
{
    return binary_uuid(visible[device]);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    if (check_ordinal(device) != cudaSuccess) {
        return check_ordinal(device);
    }
    *prop = (struct cudaDeviceProp){
        .name = GPU_NAME,
        .uuid = binary_uuid(gpu_card(visible[device])),
        .major = setting("capability") ? (int)setting("capability") / 10 : 9,
        .minor = (int)setting("capability") % 10,
        .totalGlobalMem = MEMORY_BYTES,
        .memoryBusWidth = 4096,
        .l2CacheSize = L2_BYTES,
        .persistingL2CacheMaxSize = L2_BYTES / 2,
        .accessPolicyMaxWindowSize = L2_BYTES,
        .multiProcessorCount = MULTIPROCESSORS,
        .warpSize = 32,
        .maxThreadsPerBlock = MAX_BLOCK_THREADS,
        .maxThreadsPerMultiProcessor = MAX_MULTIPROCESSOR_THREADS,
        .maxBlocksPerMultiProcessor = MAX_MULTIPROCESSOR_BLOCKS,
        .sharedMemPerBlock = 48 << 10,
        .sharedMemPerBlockOptin = MAX_SHARED_BYTES,
    };
    if (visible[device] >= CARD_COUNT) {
        snprintf(prop->name, sizeof prop->name, GPU_NAME " MIG %s",
                 visible[device] == CARD_COUNT ? "1g.10gb" : "3g.40gb");
    } else if (gpu_setting(visible[device], "model")) {
        snprintf(prop->name, sizeof prop->name, GPU_NAME " %ld", setting("model"));
    }
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
    struct cudaDeviceProp prop;
    const cudaError_t error = cudaGetDeviceProperties(&prop, device);
    if (error != cudaSuccess) {
        return error;
    }

    const struct {
        enum cudaDeviceAttr attribute;
        int value;
    } known[] = {
        {cudaDevAttrComputeCapabilityMajor, prop.major},
        {cudaDevAttrComputeCapabilityMinor, prop.minor},
        {cudaDevAttrClockRate, GPU_CLOCK_MHZ * 1000},
        {cudaDevAttrMemoryClockRate, GPU_MEMORY_MHZ * 1000},
        {cudaDevAttrGlobalMemoryBusWidth, prop.memoryBusWidth},
        {cudaDevAttrL2CacheSize, prop.l2CacheSize},
        {cudaDevAttrMaxPersistingL2CacheSize, prop.persistingL2CacheMaxSize},
        {cudaDevAttrMaxAccessPolicyWindowSize, prop.accessPolicyMaxWindowSize},
        {cudaDevAttrMultiProcessorCount, prop.multiProcessorCount},
        {cudaDevAttrWarpSize, prop.warpSize},
        {cudaDevAttrMaxThreadsPerBlock, prop.maxThreadsPerBlock},
        {cudaDevAttrMaxThreadsPerMultiProcessor, prop.maxThreadsPerMultiProcessor},
        {cudaDevAttrMaxBlocksPerMultiprocessor, prop.maxBlocksPerMultiProcessor},
        {cudaDevAttrMaxSharedMemoryPerBlock, (int)prop.sharedMemPerBlock},
        {cudaDevAttrMaxSharedMemoryPerBlockOptin, (int)prop.sharedMemPerBlockOptin},
    };
    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++) {
        if (known[i].attribute == attr) {
            *value = known[i].value;
            return cudaSuccess;
        }
    }
    return cudaErrorInvalidValue;
}

static cudaError_t copy_limit(enum cudaLimit limit, size_t *to, const size_t *from)
{
    if (limit != cudaLimitPersistingL2CacheSize) {
        return cudaErrorNotSupported;
    }
    if (setting("no-persisting-l2")) {
        return cudaErrorUnsupportedLimit;
    }
    *to = *from;
    return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    return RUNTIME_CALL(cudaDeviceSetLimit_v3020,
                        copy_limit(limit, &persisting_l2_limits[selected], &value));
}

cudaError_t cudaDeviceGetLimit(size_t *pValue, enum cudaLimit limit)
{
    return RUNTIME_CALL(cudaDeviceGetLimit_v3020,
                        copy_limit(limit, pValue, &persisting_l2_limits[selected]));
}

cudaError_t cudaCtxResetPersistingL2Cache(void)
{
    return RUNTIME_CALL(cudaCtxResetPersistingL2Cache_v11000, cudaSuccess);
}
