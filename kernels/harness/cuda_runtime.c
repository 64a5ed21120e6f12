#include "harness/cuda_runtime.h"

#include "harness/instruments.h"
#include "probe/driver.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static cudaStream_t variant_stream;
static cudaEvent_t start_event;
static cudaEvent_t stop_event;
static bool has_persisting_l2;
static int multiprocessors;
static Mailbox *mailbox;

static const char *describe_error(cudaError_t error)
{
    static char message[512];
    if (error == cudaSuccess) {
        return NULL;
    }
    /* Clears it, unless it is sticky, so that a later call is not blamed for it. */
    (void)cudaGetLastError();
    snprintf(message, sizeof message, "%s (%s)", cudaGetErrorString(error),
             cudaGetErrorName(error));
    return message;
}

static const char *versions(int *driver, int *runtime)
{
    /* Asked of the loaded library, which an upgrade or the library path may have replaced. */
    const cudaError_t error = cudaRuntimeGetVersion(runtime);
    return describe_error(error != cudaSuccess ? error : cudaDriverGetVersion(driver));
}

static const char *count_devices(int *count)
{
    *count = 0;
    return describe_error(cudaGetDeviceCount(count));
}

/* The runtime gives a MIG instance its card's UUID. Only the driver gives the instance's own. */
static const char *identify(int index, const struct cudaDeviceProp *properties, GpuInfo *info)
{
    DriverUuid uuid;
    driver_connect();
    if (!driver_uuid(index, &uuid)) {
        return "the driver does not give the GPU's UUID";
    }
    const bool is_instance = memcmp(uuid.bytes, properties->uuid.bytes, sizeof uuid.bytes) != 0 ||
                             strstr(properties->name, " MIG ");
    snprintf(info->uuid, sizeof info->uuid, "%s-%s", is_instance ? "MIG" : "GPU", uuid.text);
    return NULL;
}

/* A device that will not tell a clock can still be timed. */
static double clock_mhz(enum cudaDeviceAttr clock, int index)
{
    int khz = 0;
    return describe_error(cudaDeviceGetAttribute(&khz, clock, index)) ? 0 : khz / 1000.0;
}

static const char *describe(int index, GpuInfo *info)
{
    struct cudaDeviceProp properties;
    const cudaError_t error = cudaGetDeviceProperties(&properties, index);
    if (error != cudaSuccess) {
        return describe_error(error);
    }
    /* The formula below does not hold for memory that is shared with the CPU. */
    const double memory_mhz =
        properties.integrated ? 0 : clock_mhz(cudaDevAttrMemoryClockRate, index);
    *info = (GpuInfo){
        .major = properties.major,
        .minor = properties.minor,
        .memory = properties.totalGlobalMem,
        .l2_size = (size_t)properties.l2CacheSize,
        .multiprocessors = properties.multiProcessorCount,
        .max_warps = properties.maxThreadsPerMultiProcessor / 32,
        .max_blocks = properties.maxBlocksPerMultiProcessor,
        /* Two transfers a clock. */
        .peak_bandwidth = 2 * (memory_mhz / 1000) * (properties.memoryBusWidth / 8.0),
        .rated_sm_mhz = clock_mhz(cudaDevAttrClockRate, index),
    };
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    has_persisting_l2 = properties.persistingL2CacheMaxSize > 0;
    multiprocessors = properties.multiProcessorCount;
    return identify(index, &properties, info);
}

static const char *open_device(cudaStream_t *stream, bool *is_taken)
{
    cudaError_t error = cudaSetDevice(0);
    *is_taken = error == cudaErrorDevicesUnavailable;
    /* With unified addressing, a kernel reaches it by the same pointer. */
    if (error == cudaSuccess) {
        error = cudaHostAlloc((void **)&mailbox, sizeof *mailbox, cudaHostAllocMapped);
    }
    /* A blocking stream, so that events on it also span work on the default stream. */
    if (error == cudaSuccess) {
        error = cudaStreamCreate(&variant_stream);
    }
    if (error == cudaSuccess) {
        error = cudaEventCreate(&start_event);
    }
    if (error == cudaSuccess) {
        error = cudaEventCreate(&stop_event);
    }
    /* MIG disables the set-aside, whatever the chip could do. */
    size_t unused;
    if (error == cudaSuccess && has_persisting_l2) {
        has_persisting_l2 =
            !describe_error(cudaDeviceGetLimit(&unused, cudaLimitPersistingL2CacheSize)) &&
            !describe_error(cudaCtxResetPersistingL2Cache());
    }
    *stream = variant_stream;
    return describe_error(error);
}

static const char *allocate(void **memory, size_t size)
{
    return describe_error(cudaMalloc(memory, size ? size : 1));
}

static const char *release(void *memory)
{
    return describe_error(cudaFree(memory));
}

static const char *copy(void *to, const void *from, size_t size, CopyDirection direction)
{
    static const enum cudaMemcpyKind kinds[] = {
        [COPY_TO_DEVICE] = cudaMemcpyHostToDevice,
        [COPY_TO_HOST] = cudaMemcpyDeviceToHost,
        [COPY_ON_DEVICE] = cudaMemcpyDeviceToDevice,
    };
    return size ? describe_error(cudaMemcpy(to, from, size, kinds[direction])) : NULL;
}

static const char *fill(void *memory, uint8_t byte, size_t size)
{
    return size ? describe_error(cudaMemsetAsync(memory, byte, size, variant_stream)) : NULL;
}

static const char *synchronize(void)
{
    const cudaError_t launch_error = cudaGetLastError();
    const cudaError_t error = cudaDeviceSynchronize();
    return describe_error(launch_error != cudaSuccess ? launch_error : error);
}

static const char *sweep(void *zeros, size_t size)
{
    return describe_error(instrument_sweep(zeros, size, multiprocessors, variant_stream));
}

/* On the default stream, for which the variant's stream and every other blocking one wait. */
static const char *close_gate(uint64_t patience_ns)
{
    mailbox->gate_is_open = false;
    mailbox->gate_gave_up = false;
    return describe_error(instrument_gate(mailbox, patience_ns, cudaStreamLegacy));
}

static void open_gate(void)
{
    atomic_thread_fence(memory_order_seq_cst); /* the launches reach the device first */
    mailbox->gate_is_open = true;
}

static bool gate_gave_up(void)
{
    return mailbox->gate_gave_up;
}

static const char *foreign_share(uint64_t duration_ns, double *share)
{
    const char *error = describe_error(instrument_sentry(mailbox, duration_ns, variant_stream));
    if (!error) {
        error = synchronize();
    }
    *share = error ? 0 : (double)mailbox->absent_ns / (double)mailbox->watched_ns;
    return error;
}

static const char *persisting_l2_size(size_t *size)
{
    *size = 0;
    return has_persisting_l2
               ? describe_error(cudaDeviceGetLimit(size, cudaLimitPersistingL2CacheSize))
               : NULL;
}

static const char *reset_persisting_l2(void)
{
    return has_persisting_l2 ? describe_error(cudaCtxResetPersistingL2Cache()) : NULL;
}

static const char *restore_l2_policy(size_t persisting_size)
{
    if (!has_persisting_l2) {
        return NULL;
    }
    const cudaStreamAttrValue no_window = {0};
    size_t size = 0;
    const char *error = persisting_l2_size(&size);
    if (!error && size != persisting_size) {
        error = describe_error(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, persisting_size));
    }
    if (!error) {
        error = describe_error(cudaStreamSetAttribute(
            variant_stream, cudaStreamAttributeAccessPolicyWindow, &no_window));
    }
    return error ? error : reset_persisting_l2();
}

static const char *record_start(void)
{
    return describe_error(cudaEventRecord(start_event, variant_stream));
}

static const char *record_stop(void)
{
    return describe_error(cudaEventRecord(stop_event, variant_stream));
}

static const char *recorded_time(double *nanoseconds)
{
    float milliseconds = 0;
    const cudaError_t error = cudaEventElapsedTime(&milliseconds, start_event, stop_event);
    *nanoseconds = milliseconds * 1e6;
    return describe_error(error);
}

const CudaRuntime warptrend_cuda = {
    .versions = versions,
    .count_devices = count_devices,
    .describe = describe,
    .open = open_device,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .fill = fill,
    .sweep = sweep,
    .close_gate = close_gate,
    .open_gate = open_gate,
    .gate_gave_up = gate_gave_up,
    .foreign_share = foreign_share,
    .synchronize = synchronize,
    .persisting_l2_size = persisting_l2_size,
    .reset_persisting_l2 = reset_persisting_l2,
    .restore_l2_policy = restore_l2_policy,
    .record_start = record_start,
    .record_stop = record_stop,
    .recorded_time = recorded_time,
};
