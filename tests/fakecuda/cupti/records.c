#include "records.h"

#include <unistd.h>

#define RECORD_PADDING 8

size_t record_size(CUpti_ActivityKind kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return sizeof(kernel_record) + RECORD_PADDING;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return sizeof(copy_record) + RECORD_PADDING;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return sizeof(CUpti_ActivityMemcpyPtoP4) + RECORD_PADDING;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return sizeof(CUpti_ActivityMemset4) + RECORD_PADDING;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
        return sizeof(CUpti_ActivityMemory3) + RECORD_PADDING;
    case CUPTI_ACTIVITY_KIND_DEVICE:
        return sizeof(CUpti_ActivityDevice5) + RECORD_PADDING;
    default:
        return sizeof(CUpti_ActivityAPI) + RECORD_PADDING;
    }
}

union record call_record(const struct api_call *call, uint32_t thread)
{
    const CUpti_ActivityAPI record = {
        .kind = call->is_driver ? CUPTI_ACTIVITY_KIND_DRIVER : CUPTI_ACTIVITY_KIND_RUNTIME,
        .cbid = call->callback_id,
        .start = call->start,
        .end = call->end,
        .processId = (uint32_t)getpid(),
        .threadId = thread,
        .correlationId = call->correlation,
        .returnValue = call->result,
    };
    return (union record){.call = record};
}

#define WORK_FIELDS(work)                                                                          \
    .start = (work)->start, .end = (work)->end, .deviceId = (work)->device,                        \
    .contextId = (work)->device + 1, .streamId = (work)->stream,                                   \
    .correlationId = (work)->correlation, .graphId = (work)->graph,                                \
    .graphNodeId = (work)->graph_node

static kernel_record describe_kernel(const struct work_facts *work)
{
    return (kernel_record){
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        .name = work->name,
        .gridId = (int64_t)work->serial,
        .gridX = (int32_t)work->grid.x,
        .gridY = (int32_t)work->grid.y,
        .gridZ = (int32_t)work->grid.z,
        .blockX = (int32_t)work->block.x,
        .blockY = (int32_t)work->block.y,
        .blockZ = (int32_t)work->block.z,
        .registersPerThread = KERNEL_REGISTERS,
        .staticSharedMemory = (int32_t)work->static_shared,
        .dynamicSharedMemory = (int32_t)work->dynamic_shared,
        WORK_FIELDS(work),
    };
}

static copy_record describe_copy(const struct work_facts *work)
{
    static const uint8_t kinds[] = {
        [cudaMemcpyHostToHost] = CUPTI_ACTIVITY_MEMCPY_KIND_HTOH,
        [cudaMemcpyHostToDevice] = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
        [cudaMemcpyDeviceToHost] = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
        [cudaMemcpyDeviceToDevice] = CUPTI_ACTIVITY_MEMCPY_KIND_DTOD,
    };
    const enum cudaMemcpyKind direction = work->direction;
    const bool stays_on_device = direction == cudaMemcpyDeviceToDevice;
    const uint8_t device = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
    const uint8_t host =
        work->pageable ? CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE : CUPTI_ACTIVITY_MEMORY_KIND_PINNED;

    return (copy_record){
        .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
        .copyKind = kinds[direction],
        .srcKind = stays_on_device || direction == cudaMemcpyDeviceToHost ? device : host,
        .dstKind = stays_on_device || direction == cudaMemcpyHostToDevice ? device : host,
        .bytes = work->bytes,
        WORK_FIELDS(work),
    };
}

static CUpti_ActivityMemcpyPtoP4 describe_peer_copy(const struct work_facts *work)
{
    return (CUpti_ActivityMemcpyPtoP4){
        .kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
        .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
        .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
        .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
        .bytes = work->bytes,
        WORK_FIELDS(work),
    };
}

static CUpti_ActivityMemset4 describe_fill(const struct work_facts *work)
{
    return (CUpti_ActivityMemset4){
        .kind = CUPTI_ACTIVITY_KIND_MEMSET,
        .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
        .value = (uint32_t)work->fill_value,
        .bytes = work->bytes,
        WORK_FIELDS(work),
    };
}

union record work_record(const struct work_facts *work)
{
    switch (work->kind) {
    case WORK_KERNEL:
        return (union record){.kernel = describe_kernel(work)};
    case WORK_COPY:
        return work->is_between_peers ? (union record){.peer_copy = describe_peer_copy(work)}
                                      : (union record){.copy = describe_copy(work)};
    case WORK_FILL:
        return (union record){.fill = describe_fill(work)};
    default:
        return (union record){.kind = CUPTI_ACTIVITY_KIND_INVALID};
    }
}
