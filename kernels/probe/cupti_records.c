#include "probe/cupti_records.h"

#include "probe/capture.h"
#include "probe/spool.h"

#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>

/* Later record versions only append fields, so the oldest supported ones read them all. */
typedef CUpti_ActivityKernel9 KernelRecord;
typedef CUpti_ActivityMemcpy5 CopyRecord;
typedef CUpti_ActivityMemcpyPtoP4 PeerCopyRecord;
typedef CUpti_ActivityMemset4 MemsetRecord;

/* Every record of work has these under the same names, but in other places. */
#define SHARED_FIELDS(record)                                                                      \
    .correlation = (record)->correlationId, .stream = (record)->streamId,                          \
    .in_graph = (record)->graphNodeId != 0, .start = (record)->start, .end = (record)->end

static void add_kernel(const KernelRecord *record)
{
    probe_add_work(&(ProbeWork){
        .kind = WORK_KERNEL,
        SHARED_FIELDS(record),
        .name = probe_intern(record->name),
        .grid = {record->gridX, record->gridY, record->gridZ},
        .block = {record->blockX, record->blockY, record->blockZ},
        .registers = record->registersPerThread,
        .local_memory = record->localMemoryPerThread,
        .shared_memory =
            (uint32_t)record->staticSharedMemory + (uint32_t)record->dynamicSharedMemory,
    });
}

static WorkKind copy_kind(const CopyRecord *record)
{
    switch (record->copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return WORK_UPLOAD;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return WORK_READBACK;
    default:
        return WORK_COPY;
    }
}

static void add_copy(const CopyRecord *record)
{
    probe_add_work(&(ProbeWork){
        .kind = copy_kind(record),
        .is_pageable = record->srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                       record->dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
        SHARED_FIELDS(record),
        .bytes = record->bytes,
    });
}

static void add_peer_copy(const PeerCopyRecord *record)
{
    probe_add_work(&(ProbeWork){.kind = WORK_COPY, .bytes = record->bytes, SHARED_FIELDS(record)});
}

static void add_memset(const MemsetRecord *record)
{
    probe_add_work(
        &(ProbeWork){.kind = WORK_MEMSET, .bytes = record->bytes, SHARED_FIELDS(record)});
}

static const char *call_name(const CUpti_ActivityAPI *record)
{
    const CUpti_CallbackDomain domain = record->kind == CUPTI_ACTIVITY_KIND_RUNTIME
                                            ? CUPTI_CB_DOMAIN_RUNTIME_API
                                            : CUPTI_CB_DOMAIN_DRIVER_API;
    const char *name = NULL;
    return probe_intern(cuptiGetCallbackName(domain, record->cbid, &name) == CUPTI_SUCCESS ? name
                                                                                           : NULL);
}

static void add_memory(const CUpti_ActivityMemory3 *record)
{
    const bool is_release =
        record->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
    if (record->memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE ||
        record->memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED) {
        probe_add_note(&(ProbeNote){.kind = is_release ? NOTE_RELEASE : NOTE_ALLOCATION,
                                    .time = record->timestamp,
                                    .value = record->bytes});
    }
}

static void add_device(const CUpti_ActivityDevice5 *record)
{
    if (record->isCudaVisible) {
        probe_add_note(&(ProbeNote){NOTE_DEVICE, 0, record->numMultiprocessors,
                                    record->maxWarpsPerMultiprocessor,
                                    record->maxBlocksPerMultiprocessor});
    }
    free((void *)record->name); /* CUPTI leaves that to its client */
}

static void add_call(const CUpti_ActivityAPI *record)
{
    probe_add_call(&(ProbeCall){
        .name = spool_is_wanted() ? call_name(record) : NULL,
        .result = record->returnValue,
        .end = record->end,
        .correlation = record->correlationId,
        .thread = record->threadId,
        .start = record->start,
        .is_internal = record->kind == CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API,
    });
}

static void add_record(const CUpti_Activity *record)
{
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        add_kernel((const KernelRecord *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        add_copy((const CopyRecord *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        add_peer_copy((const PeerCopyRecord *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        add_memset((const MemsetRecord *)record);
        break;
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
    case CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API:
        add_call((const CUpti_ActivityAPI *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
        add_memory((const CUpti_ActivityMemory3 *)record);
        break;
    case CUPTI_ACTIVITY_KIND_DEVICE:
        add_device((const CUpti_ActivityDevice5 *)record);
        break;
    case CUPTI_ACTIVITY_KIND_CONTEXT:
        probe_add_note(
            &(ProbeNote){.kind = NOTE_DEFAULT_STREAM,
                         .value = ((const CUpti_ActivityContext *)record)->nullStreamId});
        break;
    default:
        break;
    }
}

/* The bytes as CUPTI laid them out. A kernel's name is only a pointer there, so it follows them. */
static void capture_record(const CUpti_Activity *record, const uint8_t *end)
{
    enum { MAX_BYTES = 512 };
    const uint8_t *bytes = (const uint8_t *)record;
    char hex[2 * MAX_BYTES + 1] = "";
    for (size_t i = 0; i < MAX_BYTES && bytes + i < end; i++) {
        snprintf(hex + 2 * i, sizeof "00", "%02x", bytes[i]);
    }
    const bool is_kernel = record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    capture_line("cupti", "record kind=%d bytes=%s name=%s", (int)record->kind, hex,
                 is_kernel ? probe_intern(((const KernelRecord *)record)->name) : "");
}

static void capture_buffer(uint8_t *buffer, size_t valid_size)
{
    capture_line("cupti", "buffer size=%zu", valid_size);
    CUpti_Activity *record = NULL;
    const CUpti_Activity *previous = NULL;
    while (cuptiActivityGetNextRecord(buffer, valid_size, &record) == CUPTI_SUCCESS) {
        if (previous) {
            capture_record(previous, (const uint8_t *)record);
        }
        previous = record;
    }
    if (previous) {
        capture_record(previous, buffer + valid_size);
    }
}

void cupti_records_decode(uint8_t *buffer, size_t valid_size)
{
    if (valid_size == 0) {
        return;
    }
    if (capture_has_room("cupti")) {
        capture_buffer(buffer, valid_size);
    }
    CUpti_Activity *record = NULL;
    CUptiResult result;
    while ((result = cuptiActivityGetNextRecord(buffer, valid_size, &record)) == CUPTI_SUCCESS) {
        add_record(record);
    }
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) {
        probe_lose_gpu_records(1);
    }
}
