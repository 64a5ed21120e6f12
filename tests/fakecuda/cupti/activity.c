/*
 * CUPTI's Activity API. Records wait until a flush or until many have gathered, and then arrive
 * shuffled, over several buffers, on another thread.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "machine.h"
#include "records.h"
#include "runtime/devices.h"

#define MAX_PENDING 4096
#define MAX_CALL_ID 2048
#define RECORDS_PER_BUFFER 37
#define CHECKED_BYTES (RECORDS_PER_BUFFER * sizeof(union record))

struct pending {
    union record record;
    uint64_t serial;
    bool is_finished;
};

struct batch {
    struct pending entries[MAX_PENDING];
    size_t count;
};

static pthread_mutex_t pending_lock = PTHREAD_MUTEX_INITIALIZER;
static struct batch pending;
static atomic_size_t dropped_records;
static atomic_bool enabled[CUPTI_ACTIVITY_KIND_COUNT];
static atomic_bool is_subscribed;
static CUpti_CallbackFunc subscriber_callback;
static atomic_bool watches_allocations;
static const char *_Atomic call_names[2][MAX_CALL_ID];
static bool uses_system_thread_ids;
static bool gets_zeroed_buffers;
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc complete_buffer;

static void lock(void)
{
    require(pthread_mutex_lock(&pending_lock) == 0, "lock the records");
}

static void unlock(void)
{
    require(pthread_mutex_unlock(&pending_lock) == 0, "unlock the records");
}

/* Kernel names are freed as soon as the callback returns, since CUPTI promises nothing more. */
static void deliver_buffer(const struct pending *entries, size_t count)
{
    uint8_t *buffer = NULL;
    size_t size = 0;
    size_t max_records = 0;
    request_buffer(&buffer, &size, &max_records);
    require((uintptr_t)buffer % ACTIVITY_RECORD_ALIGNMENT == 0, "use a misaligned buffer");
    if (buffer && gets_zeroed_buffers) {
        require(buffer[0] == 0 && memcmp(buffer, buffer + 1, CHECKED_BYTES) == 0,
                "use a buffer that was promised to be zeroed");
    } else if (buffer) {
        log_event("zeroed bytes=%zu", size);
    }

    char *names[RECORDS_PER_BUFFER] = {NULL};
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        union record record = entries[i].record;
        const size_t needed = record_size(record.kind);
        if (!buffer || needed > size - used) {
            dropped_records++;
            continue;
        }
        if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
            names[i] = strdup(record.kernel.name);
            require(names[i] != NULL, "copy a kernel's name");
            record.kernel.name = names[i];
        }
        memcpy(buffer + used, &record, needed < sizeof record ? needed : sizeof record);
        used += needed;
    }

    if (buffer) {
        complete_buffer(NULL, 0, buffer, size, used);
    }
    for (size_t i = 0; i < count; i++) {
        free(names[i]);
    }
}

static void *deliver_batch(void *argument)
{
    struct batch *batch = argument;
    unsigned seed = 1;
    for (size_t i = batch->count; i > 1; i--) {
        const size_t other = (size_t)rand_r(&seed) % i;
        const struct pending last = batch->entries[i - 1];
        batch->entries[i - 1] = batch->entries[other];
        batch->entries[other] = last;
    }

    for (size_t done = 0; done < batch->count; done += RECORDS_PER_BUFFER) {
        const size_t left = batch->count - done;
        deliver_buffer(batch->entries + done,
                       left < RECORDS_PER_BUFFER ? left : RECORDS_PER_BUFFER);
    }
    return NULL;
}

/* Called with the lock held, so a client that flushes while holding its own lock deadlocks. */
static void deliver(bool unfinished_too)
{
    static struct batch leaving;
    leaving.count = 0;

    size_t kept = 0;
    for (size_t i = 0; i < pending.count; i++) {
        const bool leaves = unfinished_too || pending.entries[i].is_finished;
        *(leaves ? &leaving.entries[leaving.count++] : &pending.entries[kept++]) =
            pending.entries[i];
    }
    pending.count = kept;

    pthread_t thread;
    require(pthread_create(&thread, NULL, deliver_batch, &leaving) == 0, "start a thread");
    require(pthread_join(thread, NULL) == 0, "join a thread");
}

static void add(struct pending entry)
{
    if (!enabled[entry.record.kind] || !complete_buffer) {
        return;
    }
    lock();
    if (pending.count == MAX_PENDING) {
        deliver(false);
    }
    pending.entries[pending.count++] = entry;
    unlock();
}

static void on_call(const struct api_call *call)
{
    const uint32_t thread = uses_system_thread_ids ? (uint32_t)gettid() : (uint32_t)pthread_self();
    union record record = call_record(call, thread);
    call_names[call->is_driver][call->callback_id % MAX_CALL_ID] = call->name;
    if (call->is_driver && setting("internal-launches")) {
        record.kind = CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API;
    }
    add((struct pending){.record = record, .is_finished = true});
}

static void on_submitted(const struct work_facts *work)
{
    if (work->kind == WORK_KERNEL && fault_strikes("drop-records")) {
        dropped_records++;
        return;
    }
    add((struct pending){.record = work_record(work), .serial = work->serial});
}

static void on_finished(const struct work_facts *work)
{
    struct work_facts reported = *work;
    if (work->kind == WORK_KERNEL && fault_strikes("zero-timestamps")) {
        reported.start = 0;
        reported.end = 0;
    }

    lock();
    for (size_t i = 0; i < pending.count; i++) {
        if (pending.entries[i].serial == work->serial) {
            pending.entries[i].record = work_record(&reported);
            pending.entries[i].is_finished = true;
        }
    }
    unlock();
}

static void on_allocating(size_t bytes)
{
    const cudaMalloc_v3020_params params = {.size = bytes};
    const CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER, .functionParams = &params};
    if (watches_allocations) {
        subscriber_callback(NULL, CUPTI_CB_DOMAIN_RUNTIME_API,
                            CUPTI_RUNTIME_TRACE_CBID_cudaMalloc_v3020, &data);
    }
}

static void on_memory_changed(size_t bytes, bool is_release)
{
    const CUpti_ActivityMemory3 record = {
        .kind = CUPTI_ACTIVITY_KIND_MEMORY2,
        .memoryOperationType = is_release ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE
                                          : CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
        .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
        .bytes = bytes,
        .timestamp = realtime_ns(),
    };
    add((struct pending){.record.memory = record, .is_finished = true});
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API &&
        cbid == CUPTI_RUNTIME_TRACE_CBID_cudaMalloc_v3020) {
        watches_allocations = enable;
    }
    return subscriber && subscriber_callback ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    *name = call_names[domain == CUPTI_CB_DOMAIN_DRIVER_API][cbid % MAX_CALL_ID];
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    if (!complete_buffer) {
        return CUPTI_ERROR_INVALID_OPERATION;
    }

    lock();
    bool all_finished = true;
    for (size_t i = 0; i < pending.count; i++) {
        all_finished &= pending.entries[i].is_finished;
    }
    if (all_finished || flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) {
        deliver(true);
    }
    unlock();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + record_size((*record)->kind) : buffer;
    if (next >= buffer + validBufferSizeBytes) {
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    }
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    (void)context;
    (void)streamId;
    *dropped = atomic_exchange(&dropped_records, 0);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    static const struct observer observer = {on_call, on_submitted, on_finished, on_allocating,
                                             on_memory_changed};
    if (!funcBufferRequested || !funcBufferCompleted) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    request_buffer = funcBufferRequested;
    complete_buffer = funcBufferCompleted;
    simulated_observe(&observer);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attr, size_t *valueSize, void *value)
{
    if (attr != CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER || *valueSize != sizeof(uint8_t)) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    gets_zeroed_buffers = *(const uint8_t *)value;
    return CUPTI_SUCCESS;
}

static CUptiResult set_enabled(CUpti_ActivityKind kind, bool value)
{
    switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_MEMCPY:
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
    case CUPTI_ACTIVITY_KIND_MEMSET:
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
    case CUPTI_ACTIVITY_KIND_MEMORY2:
    case CUPTI_ACTIVITY_KIND_DEVICE:
    case CUPTI_ACTIVITY_KIND_CONTEXT:
    case CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API:
        enabled[kind] = value;
        return CUPTI_SUCCESS;
    default:
        return CUPTI_ERROR_NOT_COMPATIBLE;
    }
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    const CUptiResult result = set_enabled(kind, true);
    if (kind == CUPTI_ACTIVITY_KIND_DEVICE) {
        const CUpti_ActivityDevice5 device = {
            .kind = kind,
            .name = strdup(GPU_NAME),
            .isCudaVisible = 1,
            .numMultiprocessors = MULTIPROCESSORS,
            .maxWarpsPerMultiprocessor = MAX_MULTIPROCESSOR_THREADS / 32,
            .maxBlocksPerMultiprocessor = MAX_MULTIPROCESSOR_BLOCKS};
        add((struct pending){.record.device = device, .is_finished = true});
    } else if (kind == CUPTI_ACTIVITY_KIND_CONTEXT) {
        add((struct pending){.record.context = {.kind = kind, .nullStreamId = 7},
                             .is_finished = true});
    }
    return result; /* NOLINT(clang-analyzer-unix.Malloc): a device's name is its reader's to free */
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    return set_enabled(kind, false);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    (void)userdata;
    if (setting("other-profiler") || atomic_exchange(&is_subscribed, true)) {
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    }
    subscriber_callback = callback;
    *subscriber = (CUpti_SubscriberHandle)&pending;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
    uses_system_thread_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    *timestamp = realtime_ns();
    return CUPTI_SUCCESS;
}

#define RESULT_NAME(result)                                                                        \
    case result:                                                                                   \
        *str = #result;                                                                            \
        return CUPTI_SUCCESS

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    switch (result) {
        RESULT_NAME(CUPTI_SUCCESS);
        RESULT_NAME(CUPTI_ERROR_INVALID_PARAMETER);
        RESULT_NAME(CUPTI_ERROR_INVALID_OPERATION);
        RESULT_NAME(CUPTI_ERROR_MAX_LIMIT_REACHED);
        RESULT_NAME(CUPTI_ERROR_NOT_COMPATIBLE);
        RESULT_NAME(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
    default:
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
}
