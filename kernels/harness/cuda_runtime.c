#include "harness/cuda_runtime.h"

#include "harness/instruments.h"
#include "probe/driver.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    cudaStream_t stream; /* that variants are given */
    cudaEvent_t mark;    /* for another GPU to wait on */
    struct CUctx_st *context;
} OpenGpu;

static OpenGpu gpus[WT_MAX_GPUS];
static int gpu_count;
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

/* A lone GPU is always the current one. */
static cudaError_t enter(int gpu)
{
    return gpu_count > 1 ? cudaSetDevice(gpu) : cudaSuccess;
}

static const char *leave(cudaError_t error)
{
    const cudaError_t returned = enter(0);
    return describe_error(error != cudaSuccess ? error : returned);
}

static cudaError_t visit_from(int first, cudaError_t (*visit)(int gpu))
{
    cudaError_t error = cudaSuccess;
    for (int gpu = first; error == cudaSuccess && gpu < gpu_count; gpu++) {
        error = enter(gpu);
        if (error == cudaSuccess) {
            error = visit(gpu);
        }
    }
    return error;
}

/* The mailbox and the timer's events, which belong to the first GPU. */
static cudaError_t make_instruments(void)
{
    /* With unified addressing, a kernel on any GPU reaches it by the same pointer. */
    cudaError_t error = cudaHostAlloc((void **)&mailbox, sizeof *mailbox,
                                      cudaHostAllocMapped | cudaHostAllocPortable);
    if (error == cudaSuccess) {
        error = cudaEventCreate(&start_event);
    }
    return error == cudaSuccess ? cudaEventCreate(&stop_event) : error;
}

static const char *open_device(cudaStream_t *stream, bool *is_taken)
{
    OpenGpu *next = &gpus[gpu_count];
    cudaError_t error = cudaSetDevice(gpu_count);
    *is_taken = error == cudaErrorDevicesUnavailable;
    if (error == cudaSuccess && gpu_count == 0) {
        error = make_instruments();
    }
    /* A blocking stream, so that events on it also span work on the default stream. */
    if (error == cudaSuccess) {
        error = cudaStreamCreate(&next->stream);
    }
    if (error == cudaSuccess) {
        error = cudaEventCreateWithFlags(&next->mark, cudaEventDisableTiming);
    }
    if (error != cudaSuccess) {
        return describe_error(error);
    }
    /* MIG disables the set-aside, whatever the chip could do. */
    size_t unused;
    has_persisting_l2 =
        has_persisting_l2 &&
        !describe_error(cudaDeviceGetLimit(&unused, cudaLimitPersistingL2CacheSize)) &&
        !describe_error(cudaCtxResetPersistingL2Cache());
    next->context = driver_current_context();
    *stream = next->stream;
    gpu_count++;
    return leave(cudaSuccess);
}

/* Without it copies still work, so a refusal is no failure. */
static bool reach_peer(int gpu, int peer)
{
    int can_access = 0;
    return !describe_error(cudaDeviceCanAccessPeer(&can_access, gpu, peer)) && can_access &&
           !describe_error(cudaDeviceEnablePeerAccess(peer, 0));
}

static const char *connect_gpus(bool *are_all_peers)
{
    cudaError_t error = cudaSuccess;
    *are_all_peers = true;
    for (int gpu = 0; error == cudaSuccess && gpu < gpu_count; gpu++) {
        error = enter(gpu);
        for (int peer = 0; error == cudaSuccess && peer < gpu_count; peer++) {
            *are_all_peers &= peer == gpu || reach_peer(gpu, peer);
        }
    }
    return leave(error);
}

static const char *allocate(int gpu, void **memory, size_t size)
{
    const cudaError_t error = enter(gpu);
    return leave(error != cudaSuccess ? error : cudaMalloc(memory, size ? size : 1));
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

static const char *fill(int gpu, void *memory, uint8_t byte, size_t size)
{
    if (size == 0) {
        return NULL;
    }
    const cudaError_t error = enter(gpu);
    return leave(error != cudaSuccess ? error
                                      : cudaMemsetAsync(memory, byte, size, gpus[gpu].stream));
}

static cudaError_t finish(int gpu)
{
    (void)gpu;
    return cudaDeviceSynchronize();
}

static const char *synchronize(void)
{
    const cudaError_t launch_error = cudaGetLastError();
    /* Python's judge uses the first GPU without opening it. */
    const cudaError_t error = gpu_count > 1 ? visit_from(0, finish) : finish(0);
    return leave(launch_error != cudaSuccess ? launch_error : error);
}

static const char *sweep(int gpu, void *zeros, size_t size)
{
    const cudaError_t error = enter(gpu);
    return leave(error != cudaSuccess
                     ? error
                     : instrument_sweep(zeros, size, multiprocessors, gpus[gpu].stream));
}

static cudaError_t wait_for_first(int gpu)
{
    (void)gpu;
    return cudaStreamWaitEvent(cudaStreamLegacy, gpus[0].mark, 0);
}

/* On the default stream, for which the variant's stream and every other blocking one wait. The
 * other GPUs wait for the same kernel, so that none starts before it has ended. */
static const char *close_gate(uint64_t patience_ns)
{
    mailbox->gate_is_open = false;
    mailbox->gate_gave_up = false;
    cudaError_t error = instrument_gate(mailbox, patience_ns, cudaStreamLegacy);
    if (error == cudaSuccess && gpu_count > 1) {
        error = cudaEventRecord(gpus[0].mark, cudaStreamLegacy);
    }
    return leave(error != cudaSuccess ? error : visit_from(1, wait_for_first));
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

static const char *foreign_share(int gpu, uint64_t duration_ns, double *share)
{
    const cudaError_t entered = enter(gpu);
    const char *error =
        leave(entered != cudaSuccess ? entered
                                     : instrument_sentry(mailbox, duration_ns, gpus[gpu].stream));
    if (!error) {
        error = synchronize();
    }
    *share = error ? 0 : (double)mailbox->absent_ns / (double)mailbox->watched_ns;
    return error;
}

static const char *persisting_l2_size(size_t *size)
{
    cudaError_t error = cudaSuccess;
    *size = 0;
    for (int gpu = 0; has_persisting_l2 && error == cudaSuccess && gpu < gpu_count; gpu++) {
        size_t own = 0;
        error = enter(gpu);
        if (error == cudaSuccess) {
            error = cudaDeviceGetLimit(&own, cudaLimitPersistingL2CacheSize);
        }
        *size = own > *size ? own : *size;
    }
    return leave(error);
}

static cudaError_t unpin(int gpu)
{
    (void)gpu;
    return has_persisting_l2 ? cudaCtxResetPersistingL2Cache() : cudaSuccess;
}

static const char *reset_persisting_l2(void)
{
    return leave(visit_from(0, unpin));
}

static cudaError_t restore_policy_of(int gpu, size_t persisting_size)
{
    const cudaStreamAttrValue no_window = {0};
    size_t size = 0;
    cudaError_t error = enter(gpu);
    if (error == cudaSuccess) {
        error = cudaDeviceGetLimit(&size, cudaLimitPersistingL2CacheSize);
    }
    if (error == cudaSuccess && size != persisting_size) {
        error = cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, persisting_size);
    }
    if (error == cudaSuccess) {
        error = cudaStreamSetAttribute(gpus[gpu].stream, cudaStreamAttributeAccessPolicyWindow,
                                       &no_window);
    }
    return error != cudaSuccess ? error : unpin(gpu);
}

static const char *restore_l2_policy(size_t persisting_size)
{
    cudaError_t error = cudaSuccess;
    for (int gpu = 0; has_persisting_l2 && error == cudaSuccess && gpu < gpu_count; gpu++) {
        error = restore_policy_of(gpu, persisting_size);
    }
    return leave(error);
}

/* Events of two GPUs cannot be subtracted. So every context waits for the first GPU's start, and
 * its stop waits for every context. */
static const char *record_start(void)
{
    const char *error = describe_error(cudaEventRecord(start_event, gpus[0].stream));
    for (int gpu = 0; !error && gpu_count > 1 && gpu < gpu_count; gpu++) {
        error = driver_hold_context(gpus[gpu].context, start_event);
    }
    return error;
}

static const char *record_stop(void)
{
    const char *error = describe_error(enter(0));
    for (int gpu = 0; !error && gpu_count > 1 && gpu < gpu_count; gpu++) {
        error = driver_record_context(gpus[gpu].context, gpus[gpu].mark);
        if (!error) {
            error = describe_error(cudaStreamWaitEvent(gpus[0].stream, gpus[gpu].mark, 0));
        }
    }
    return error ? error : describe_error(cudaEventRecord(stop_event, gpus[0].stream));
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
    .connect = connect_gpus,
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
    .can_record_several = driver_has_context_events,
    .record_start = record_start,
    .record_stop = record_stop,
    .recorded_time = recorded_time,
};
