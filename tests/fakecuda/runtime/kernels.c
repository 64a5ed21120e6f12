#include "kernels.h"

#include <cuda.h>
#include <cupti_driver_cbid.h>
#include <string.h>
#include <unistd.h>

#include "async_copies.h"
#include "call.h"
#include "devices.h"
#include "grid.h"
#include "machine.h"
#include "streams.h"

#define KERNEL_LATENCY_NS 2000
#define THREADS_PER_NS 64
#define MAX_LAZY_KERNELS 64
#define MAX_ARGUMENTS 64
#define ARGUMENT_BYTES 4096
#define ARGUMENT_ALIGNMENT 16

struct registration {
    struct registration *next;
    const void *function;
    struct simulated_kernel kernel;
};

static struct registration *registrations;

void simulated_register(const void *function, const struct simulated_kernel *kernel)
{
    struct registration *entry = allocate_zeroed(sizeof *entry);
    *entry = (struct registration){registrations, function, *kernel};
    registrations = entry;
}

/* Takes the kernel's host function, or a handle, which is the address of its description. */
static const struct simulated_kernel *find_kernel(const void *key)
{
    for (const struct registration *entry = registrations; entry; entry = entry->next) {
        if (entry->function == key || &entry->kernel == key) {
            return &entry->kernel;
        }
    }
    return NULL;
}

static uint64_t volume(dim3 size)
{
    return (uint64_t)size.x * size.y * size.z;
}

static size_t argument_offset(const struct simulated_kernel *kernel, size_t index)
{
    size_t offset = 0;
    for (size_t i = 0; i < index; i++) {
        offset +=
            (kernel->argument_sizes[i] + ARGUMENT_ALIGNMENT - 1) & -(size_t)ARGUMENT_ALIGNMENT;
    }
    return offset;
}

/* Loading a kernel's module waits for the whole device. */
static cudaError_t load_lazily(const struct simulated_kernel *kernel)
{
    static const struct simulated_kernel *loaded[MAX_LAZY_KERNELS];
    size_t slot = 0;
    while (slot < MAX_LAZY_KERNELS && loaded[slot] && loaded[slot] != kernel) {
        slot++;
    }
    if (slot == MAX_LAZY_KERNELS || loaded[slot]) {
        return cudaSuccess;
    }
    loaded[slot] = kernel;
    return setting("lazy-loading") ? queue_finish_all() : cudaSuccess;
}

static cudaError_t launch(const struct simulated_kernel *kernel, dim3 grid, dim3 block,
                          void **arguments, size_t shared, cudaStream_t stream)
{
    if (!kernel) {
        return cudaErrorInvalidDeviceFunction;
    }
    if (!stream_find(stream) || stream_find(stream)->device != context_device()) {
        return cudaErrorInvalidResourceHandle;
    }
    const bool grid_fits = grid.x <= INT32_MAX && grid.y <= UINT16_MAX && grid.z <= UINT16_MAX;
    if (!grid_fits || volume(grid) == 0 || volume(block) == 0 ||
        volume(block) > MAX_BLOCK_THREADS) {
        return cudaErrorInvalidConfiguration;
    }
    const size_t size = argument_offset(kernel, kernel->argument_count);
    if (shared > MAX_SHARED_BYTES || size > ARGUMENT_BYTES ||
        kernel->argument_count > MAX_ARGUMENTS) {
        return cudaErrorInvalidValue;
    }

    char packed[ARGUMENT_BYTES];
    memset(packed, 0, size);
    for (size_t i = 0; i < kernel->argument_count; i++) {
        memcpy(packed + argument_offset(kernel, i), arguments[i], kernel->argument_sizes[i]);
    }

    const struct work work = {
        .facts.kind = WORK_KERNEL,
        .facts.name = kernel->name,
        .facts.grid = grid,
        .facts.block = block,
        .facts.dynamic_shared = shared,
        .kernel = kernel,
        .payload = size ? packed : NULL,
        .payload_size = size,
    };
    const cudaError_t error = load_lazily(kernel);
    return error == cudaSuccess ? queue_submit(stream, &work) : error;
}

static void suffer_requested_faults(void)
{
    if (fault_strikes("hang")) {
        log_event("hang");
        for (;;) {
            pause();
        }
    }
    if (setting("hold")) {
        log_event("held");
        while (setting("hold")) {
            usleep(2000);
        }
    }
    if (fault_strikes("sticky-error")) {
        context_kill(cudaErrorIllegalAddress);
    }
}

uint64_t kernel_run(struct work *work)
{
    mark_working();
    suffer_requested_faults();

    const struct simulated_kernel *kernel = work->kernel;
    struct grid_outcome outcome = {0};
    if (kernel->invoke) {
        void *arguments[MAX_ARGUMENTS];
        for (size_t i = 0; i < kernel->argument_count; i++) {
            arguments[i] = (char *)work->payload + argument_offset(kernel, i);
        }
        outcome = grid_run(kernel, arguments, &work->facts);
    }
    if (outcome.error != cudaSuccess) {
        context_kill(outcome.error);
    }
    work->facts.static_shared = outcome.static_shared;

    const uint64_t threads = volume(work->facts.grid) * volume(work->facts.block);
    const uint64_t time = KERNEL_LATENCY_NS + threads / THREADS_PER_NS + outcome.longest_thread_ns;
    return time + time * (uint64_t)setting("slowdown") / 100;
}

cudaError_t simulated_launch(const struct simulated_kernel *kernel, dim3 grid, dim3 block,
                             void **arguments, size_t shared, cudaStream_t stream)
{
    return RUNTIME_CALL(cudaLaunchKernel_v7000,
                        launch(kernel, grid, block, arguments, shared, stream));
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream)
{
    return simulated_launch(find_kernel(func), gridDim, blockDim, args, sharedMem, stream);
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *functionPtr, const void *symbolPtr)
{
    *functionPtr = (cudaFunction_t)find_kernel(symbolPtr);
    return *functionPtr ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

/* The errors that a launch can give have the same numbers in both APIs, or are invalid values. */
static CUresult driver_launch(CUfunction function, unsigned grid_x, unsigned grid_y,
                              unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                              unsigned shared, CUstream stream, void **arguments, void **extra)
{
    const dim3 grid = {grid_x, grid_y, grid_z};
    const dim3 block = {block_x, block_y, block_z};
    const cudaError_t error =
        API_CALL(true, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "cuLaunchKernel",
                 extra ? cudaErrorNotSupported
                       : launch(find_kernel(function), grid, block, arguments, shared, stream));

    const bool is_runtime_only =
        error == cudaErrorInvalidConfiguration || error == cudaErrorInvalidDeviceFunction;
    return is_runtime_only ? CUDA_ERROR_INVALID_VALUE : (CUresult)error;
}

static cudaError_t find_entry_point(const char *symbol, void **function,
                                    enum cudaDriverEntryPointQueryResult *status)
{
    *function = strcmp(symbol, "cuLaunchKernel") == 0 ? (void *)driver_launch : NULL;
    if (strcmp(symbol, "cuTensorMapEncodeTiled") == 0) {
        *function = (void *)encode_tensor_map;
    }
    if (status) {
        *status = *function ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
    }
    return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **funcPtr, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *driverStatus)
{
    (void)flags;
    return find_entry_point(symbol, funcPtr, driverStatus);
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr,
                                             unsigned cudaVersion, unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *driverStatus)
{
    (void)cudaVersion;
    (void)flags;
    return find_entry_point(symbol, funcPtr, driverStatus);
}
#endif

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func)
{
    (void)func;
    *attr = (struct cudaFuncAttributes){
        .numRegs = KERNEL_REGISTERS,
        .maxThreadsPerBlock = MAX_BLOCK_THREADS,
        .maxDynamicSharedSizeBytes = MAX_SHARED_BYTES,
    };
    return devices_error();
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value)
{
    (void)func;
    const bool too_large =
        attr == cudaFuncAttributeMaxDynamicSharedMemorySize && value > MAX_SHARED_BYTES;
    return RUNTIME_CALL(cudaFuncSetAttribute_v9000,
                        too_large ? cudaErrorInvalidValue : cudaSuccess);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks, const void *func,
                                                                   int blockSize,
                                                                   size_t dynamicSMemSize,
                                                                   unsigned flags)
{
    (void)func;
    (void)flags;
    if (blockSize < 1) {
        return cudaErrorInvalidValue;
    }

    const int by_threads = MAX_MULTIPROCESSOR_THREADS / blockSize;
    const int by_shared = dynamicSMemSize ? (int)(MAX_SHARED_BYTES / dynamicSMemSize) : by_threads;
    const int blocks = by_shared < by_threads ? by_shared : by_threads;
    *numBlocks = blocks < MAX_MULTIPROCESSOR_BLOCKS ? blocks : MAX_MULTIPROCESSOR_BLOCKS;
    return devices_error();
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                          int blockSize, size_t dynamicSMemSize)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(numBlocks, func, blockSize,
                                                                  dynamicSMemSize, 0);
}
