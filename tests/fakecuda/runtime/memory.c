#include "memory.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"
#include "devices.h"
#include "machine.h"
#include "peers.h"
#include "queue.h"
#include "streams.h"

#define ALIGNMENT 256

enum space { PAGEABLE, PINNED, DEVICE };

struct allocation {
    struct allocation *next;
    char *start;
    size_t size;
    enum space space;
    int device; /* that was current when it was made */
    bool is_poisoned;
};

static struct allocation *allocations;
static size_t used_bytes[GPU_COUNT];

static bool is_in_reach(const struct allocation *block, int reader)
{
    return block->space != DEVICE || reader == EVERY_DEVICE ||
           (reader != HOST && peer_reaches(reader, block->device));
}

void memory_show_to(int reader)
{
    for (struct allocation *block = allocations; block; block = block->next) {
        const bool is_shown = is_in_reach(block, reader);
        if (is_shown && block->is_poisoned) {
            ASAN_UNPOISON_MEMORY_REGION(block->start, block->size);
        }
        if (!is_shown && !block->is_poisoned) {
            ASAN_POISON_MEMORY_REGION(block->start, block->size);
        }
        block->is_poisoned = !is_shown;
    }
}

static const struct allocation *find_block(const void *pointer, size_t size)
{
    for (const struct allocation *block = allocations; block; block = block->next) {
        const uintptr_t offset = (uintptr_t)pointer - (uintptr_t)block->start;
        if (offset < block->size && size <= block->size - offset) {
            return block;
        }
    }
    return NULL;
}

static enum space space_of(const void *pointer, size_t size)
{
    const struct allocation *block = find_block(pointer, size);
    return block ? block->space : PAGEABLE;
}

static int owner_of(const void *pointer, size_t size)
{
    const struct allocation *block = find_block(pointer, size);
    return block && block->space == DEVICE ? block->device : HOST;
}

struct reach memory_reach(const void *arguments, size_t size)
{
    struct reach reach = {0};
    for (size_t offset = 0; offset + sizeof(void *) <= size; offset += sizeof(void *)) {
        const void *word;
        memcpy(&word, (const char *)arguments + offset, sizeof word);
        for (const struct allocation *block = allocations; block; block = block->next) {
            if (word == block->start) {
                reach.device_bytes += block->space == DEVICE ? block->size : 0;
                reach.has_host_memory |= block->space == PINNED;
            }
        }
    }
    return reach;
}

static const struct observer *memory_observer(enum space space)
{
    const struct observer *observer = current_observer();
    return space == DEVICE && observer && observer->memory_changed ? observer : NULL;
}

static cudaError_t allocate(void **pointer, size_t size, enum space space)
{
    const struct observer *observer = memory_observer(space);
    if (observer) {
        observer->allocating(size);
    }
    *pointer = NULL;
    if (size == 0) {
        return cudaSuccess;
    }
    const int device = context_device();
    if (size > MEMORY_BYTES - used_bytes[device] || posix_memalign(pointer, ALIGNMENT, size) != 0) {
        return cudaErrorMemoryAllocation;
    }
    memset(*pointer, GARBAGE_BYTE, size);

    struct allocation *block = allocate_zeroed(sizeof *block);
    *block = (struct allocation){allocations, *pointer, size, space, device, false};
    allocations = block;
    used_bytes[device] += size;
    if (observer) {
        observer->memory_changed(size, false);
    }
    memory_show_to(HOST);
    return cudaSuccess;
}

static cudaError_t release(void *pointer, enum space space)
{
    const cudaError_t error = pointer ? queue_finish_all() : cudaSuccess;
    if (!pointer || error != cudaSuccess) {
        return error;
    }

    for (struct allocation **link = &allocations; *link; link = &(*link)->next) {
        struct allocation *block = *link;
        if (block->start == pointer && block->space == space) {
            *link = block->next;
            used_bytes[block->device] -= block->size;
            if (memory_observer(space)) {
                current_observer()->memory_changed(block->size, true);
            }
            free(block->start);
            free(block);
            return cudaSuccess;
        }
    }
    return cudaErrorInvalidValue;
}

static enum cudaMemcpyKind direction_between(enum space from, enum space to)
{
    if (from == DEVICE) {
        return to == DEVICE ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
    }
    return to == DEVICE ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost;
}

/* Without peer access the bytes pass through the host: two copies, from one call. */
static cudaError_t copy_between_devices(struct work work, int to, int from, cudaStream_t stream)
{
    if (peer_reaches(to, from) || peer_reaches(from, to)) {
        work.facts.is_between_peers = true;
        return queue_submit(stream, &work);
    }
    work.facts.direction = cudaMemcpyDeviceToHost;
    const cudaError_t error = queue_submit(stream, &work);
    work.facts.direction = cudaMemcpyHostToDevice;
    return error == cudaSuccess ? queue_submit(stream, &work) : error;
}

/* Follows the runtime's rules on which copies the host waits for, and waits for no others. */
static cudaError_t copy(void *destination, const void *source, size_t bytes,
                        enum cudaMemcpyKind kind, cudaStream_t stream, bool is_async)
{
    if (bytes == 0) {
        return cudaSuccess;
    }
    const enum space from = space_of(source, bytes);
    const enum space to = space_of(destination, bytes);
    const enum cudaMemcpyKind direction = direction_between(from, to);
    if (kind != cudaMemcpyDefault && kind != direction) {
        return cudaErrorInvalidValue;
    }

    struct work work = {
        .facts = {.kind = WORK_COPY, .bytes = bytes, .direction = direction},
        .destination = destination,
        .source = source,
    };
    if (from == DEVICE && to == DEVICE && owner_of(source, bytes) != owner_of(destination, bytes)) {
        return copy_between_devices(work, owner_of(destination, bytes), owner_of(source, bytes),
                                    stream);
    }
    work.facts.pageable = from == PAGEABLE || to == PAGEABLE;
    if (from == PAGEABLE) {
        work.source = NULL;
        work.payload = (void *)source;
        work.payload_size = bytes;
    }

    const bool host_waits = to == PAGEABLE || (!is_async && (from == PINNED || to == PINNED));
    const cudaError_t error = queue_submit(stream, &work);
    return error == cudaSuccess && host_waits ? queue_finish_stream(stream_find(stream)) : error;
}

static cudaError_t copy_peer(void *destination, int to, const void *source, int from, size_t bytes,
                             cudaStream_t stream)
{
    if (check_ordinal(to) != cudaSuccess || check_ordinal(from) != cudaSuccess) {
        return cudaErrorInvalidDevice;
    }
    if (bytes > 0 && (owner_of(destination, bytes) != to || owner_of(source, bytes) != from)) {
        return cudaErrorInvalidValue;
    }
    return copy(destination, source, bytes, cudaMemcpyDeviceToDevice, stream, true);
}

static cudaError_t fill(void *destination, int value, size_t bytes, cudaStream_t stream)
{
    if (bytes == 0) {
        return cudaSuccess;
    }
    if (space_of(destination, bytes) == PAGEABLE) {
        return cudaErrorInvalidValue;
    }

    const struct work work = {
        .facts = {.kind = WORK_FILL, .bytes = bytes, .fill_value = value},
        .destination = destination,
    };
    return queue_submit(stream, &work);
}

static cudaError_t report_usage(size_t *available, size_t *total)
{
    *available = MEMORY_BYTES - used_bytes[context_device()];
    *total = MEMORY_BYTES;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return RUNTIME_CALL(cudaMalloc_v3020, allocate(devPtr, size, DEVICE));
}

cudaError_t cudaFree(void *devPtr)
{
    return RUNTIME_CALL(cudaFree_v3020, release(devPtr, DEVICE));
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return RUNTIME_CALL(cudaMallocHost_v3020, allocate(ptr, size, PINNED));
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags)
{
    (void)flags;
    return RUNTIME_CALL(cudaHostAlloc_v3020, allocate(pHost, size, PINNED));
}

cudaError_t cudaFreeHost(void *ptr)
{
    return RUNTIME_CALL(cudaFreeHost_v3020, release(ptr, PINNED));
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    return RUNTIME_CALL(cudaMemGetInfo_v3020, report_usage(free, total));
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    if (kind == cudaMemcpyDeviceToHost && setting("log-readbacks")) {
        log_event("readback bytes=%zu", count);
    }
    return RUNTIME_CALL(cudaMemcpy_v3020, copy(dst, src, count, kind, NULL, false));
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return RUNTIME_CALL(cudaMemcpyAsync_v3020, copy(dst, src, count, kind, stream, true));
}

cudaError_t cudaMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice,
                                size_t count, cudaStream_t stream)
{
    return RUNTIME_CALL(cudaMemcpyPeerAsync_v4000,
                        copy_peer(dst, dstDevice, src, srcDevice, count, stream));
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    return RUNTIME_CALL(cudaMemset_v3020, fill(devPtr, value, count, NULL));
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    return RUNTIME_CALL(cudaMemsetAsync_v3020, fill(devPtr, value, count, stream));
}
