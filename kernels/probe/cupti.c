/* Subscribes to CUPTI's activity records and feeds them to the probe. */
#include "probe/cupti_buffers.h"
#include "probe/cupti_counters.h"
#include "probe/spool.h"

#include <cupti.h>
#include <stdio.h>
#include <string.h>

static const char *describe(const char *call, CUptiResult result)
{
    static char message[256];
    if (result == CUPTI_SUCCESS) {
        return NULL;
    }
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        return "another profiler or debugger holds CUPTI in this process";
    }
    const char *name = NULL;
    if (cuptiGetResultString(result, &name) != CUPTI_SUCCESS) {
        name = "unknown error";
    }
    snprintf(message, sizeof message, "%s failed: %s (%d)", call, name, (int)result);
    return message;
}

static uint64_t cupti_now(void)
{
    uint64_t now = 0;
    if (cuptiGetTimestamp(&now) != CUPTI_SUCCESS) {
        probe_lose_gpu_records(1);
    }
    return now;
}

static const char *check_version(void)
{
    uint32_t version = 0;
    const char *error = describe("cuptiGetVersion", cuptiGetVersion(&version));
    /* The loaded library decides the records' layout. API 22 is CUDA 12.4. */
    if (!error && (version < 22 || version >= 140000)) {
        return "this CUPTI is not from CUDA 12.4 to 13.x";
    }
    return error;
}

/* No activity record has the size of a call that failed. */
#define SIZED_CALL(domain, name, member)                                                           \
    {                                                                                              \
        CUPTI_CB_DOMAIN_##domain##_API, CUPTI_##domain##_TRACE_CBID_##name,                        \
            offsetof(name##_params, member)                                                        \
    }
static const struct {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    size_t size_offset;
} sized_calls[] = {
    SIZED_CALL(RUNTIME, cudaMalloc_v3020, size),  SIZED_CALL(RUNTIME, cudaMallocAsync_v11020, size),
    SIZED_CALL(RUNTIME, cudaMemcpy_v3020, count), SIZED_CALL(RUNTIME, cudaMemcpyAsync_v3020, count),
    SIZED_CALL(RUNTIME, cudaMemset_v3020, count), SIZED_CALL(RUNTIME, cudaMemsetAsync_v3020, count),
    SIZED_CALL(DRIVER, cuMemAlloc_v2, bytesize),
};

static void CUPTIAPI check_size(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void *data)
{
    (void)unused;
    const CUpti_CallbackData *call = data;
    for (size_t i = 0; i < sizeof sized_calls / sizeof *sized_calls; i++) {
        if (sized_calls[i].domain == domain && sized_calls[i].id == id &&
            call->callbackSite == CUPTI_API_ENTER) {
            size_t size;
            memcpy(&size, (const char *)call->functionParams + sized_calls[i].size_offset,
                   sizeof size);
            /* A small negative number, in 64 or in 32 bits. */
            if (size >> 56 || (size <= UINT32_MAX && size > UINT32_MAX - 4095)) {
                probe_add_note(&(ProbeNote){.kind = NOTE_LARGE_SIZE, .value = size});
            }
        }
    }
}

/* What only the findings about a whole program need. */
static const char *enable_notes(CUpti_SubscriberHandle subscriber)
{
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT};
    const char *error = NULL;
    for (size_t i = 0; !error && i < sizeof kinds / sizeof *kinds; i++) {
        error = describe("cuptiActivityEnable", cuptiActivityEnable(kinds[i]));
    }
    for (size_t i = 0; !error && i < sizeof sized_calls / sizeof *sized_calls; i++) {
        error =
            describe("cuptiEnableCallback",
                     cuptiEnableCallback(1, subscriber, sized_calls[i].domain, sized_calls[i].id));
    }
    return error;
}

static const char *start(void)
{
    /* Libraries launch through the driver, and plain KERNEL would serialize the GPU. */
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMSET,
        CUPTI_ACTIVITY_KIND_RUNTIME,
        CUPTI_ACTIVITY_KIND_DRIVER,
    };
    CUpti_SubscriberHandle subscriber;
    const char *error = check_version();
    if (!error) {
        error = describe("cuptiSubscribe", cuptiSubscribe(&subscriber, check_size, NULL));
    }
    if (!error) {
        error = describe("cuptiSetThreadIdType",
                         cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM));
    }
    if (!error) {
        error = describe("registering CUPTI's buffers", cupti_buffers_register());
    }
    for (size_t i = 0; !error && i < sizeof kinds / sizeof *kinds; i++) {
        error = describe("cuptiActivityEnable", cuptiActivityEnable(kinds[i]));
    }
    if (!error && spool_is_wanted()) {
        error = enable_notes(subscriber);
    }
    if (!error) {
        /* Optional: without it, only work that the driver launches by itself goes unmatched. */
        (void)cuptiActivityEnable(CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API);
        probe_set_clock(cupti_now);
    }
    return error;
}

static const char *follow_peer_copies(void)
{
    return describe("cuptiActivityEnable", cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY2));
}

static const char *flush(FlushKind kind)
{
    const uint32_t flag = kind == FLUSH_ALL ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0;
    const char *error = describe("cuptiActivityFlushAll", cuptiActivityFlushAll(flag));
    size_t dropped = 0;
    if (!error) {
        error = describe("cuptiActivityGetNumDroppedRecords",
                         cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped));
    }
    probe_lose_gpu_records(dropped);
    return error;
}

const CuptiCollector warptrend_cupti = {
    .start = start,
    .follow_peer_copies = follow_peer_copies,
    .flush = flush,
    .count = cupti_count,
};
