#include "queue.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "call.h"
#include "devices.h"
#include "graphs.h"
#include "kernels.h"
#include "machine.h"
#include "memory.h"
#include "streams.h"

#define QUEUE_DEPTH 1024
#define PAYLOAD_ALIGNMENT 64
#define TRANSFER_LATENCY_NS 1000
#define DEVICE_BYTES_PER_NS 1000
#define PEER_BYTES_PER_NS 200
#define BUS_BYTES_PER_NS 25
#define WRITE_BACK_BYTES_PER_NS 100
#define IDLE_SLOWDOWN 16

static struct work *first;
static struct work *last;
static size_t queued;
static uint64_t clocks_are_up_from;
static size_t dirty_bytes[GPU_COUNT]; /* in L2 */

struct work *work_copy(const struct work *work)
{
    struct work *copy = allocate_zeroed(sizeof *copy);
    *copy = *work;
    copy->previous = NULL;
    copy->next = NULL;
    if (work->payload) {
        require(posix_memalign(&copy->payload, PAYLOAD_ALIGNMENT, work->payload_size) == 0,
                "copy a payload");
        memcpy(copy->payload, work->payload, work->payload_size);
    }
    return copy;
}

void work_free(struct work *work)
{
    free(work->payload);
    free(work);
}

static void append(struct work *work)
{
    work->previous = last;
    *(last ? &last->next : &first) = work;
    last = work;
    queued++;
}

static void take_out(const struct work *work)
{
    *(work->previous ? &work->previous->next : &first) = work->next;
    *(work->next ? &work->next->previous : &last) = work->previous;
    queued--;
}

cudaError_t queue_submit(cudaStream_t handle, const struct work *work)
{
    static uint64_t serial;

    cudaStream_t stream = stream_find(handle);
    if (!stream) {
        return cudaErrorInvalidResourceHandle;
    }
    if (stream->capture) {
        graph_add(stream->capture, work);
        return cudaSuccess;
    }

    struct work *copy = work_copy(work);
    copy->stream = stream;
    copy->submitted = realtime_ns();
    copy->facts.serial = ++serial;
    copy->facts.correlation = call_correlation();
    copy->facts.device = (uint32_t)stream->device;
    copy->facts.stream = stream->id;
    append(copy);
    if (current_observer() && current_observer()->submitted) {
        current_observer()->submitted(&copy->facts);
    }
    return queued < QUEUE_DEPTH ? cudaSuccess : queue_finish_all();
}

bool queue_has_work(cudaStream_t stream)
{
    for (const struct work *work = first; work; work = work->next) {
        if (work->stream == stream) {
            return true;
        }
    }
    return false;
}

static bool waits_for(cudaStream_t stream, cudaStream_t other)
{
    const bool one_is_default = stream->is_default || other->is_default;
    const bool both_block = stream->is_blocking && other->is_blocking;
    return stream == other || (stream->device == other->device && one_is_default && both_block);
}

static void await_with_predecessors(cudaStream_t stream)
{
    for (cudaStream_t other = streams_first(); other; other = other->next) {
        other->is_awaited |= waits_for(stream, other);
    }
}

/* Dependencies point backward, so one backward pass finds them all. */
static void mark_due_work(void)
{
    for (struct work *work = last; work; work = work->previous) {
        work->is_due = work->stream->is_awaited;
        if (work->is_due) {
            await_with_predecessors(work->stream);
        }
        if (work->is_due && work->event_stream) {
            work->event_stream->is_awaited = true;
        }
    }
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* A kernel evicts as much as it can reach, and waits for the dirty lines among that. */
static uint64_t write_back(const struct work *kernel)
{
    const size_t reach = memory_reach(kernel->payload, kernel->payload_size).device_bytes;
    const size_t evicted = smaller(dirty_bytes[kernel->facts.device], reach);
    dirty_bytes[kernel->facts.device] -= evicted;
    return evicted > 0 && setting("write-back") ? evicted / WRITE_BACK_BYTES_PER_NS : 0;
}

static size_t copied_bytes_per_ns(const struct work_facts *copy)
{
    if (copy->is_between_peers) {
        return PEER_BYTES_PER_NS;
    }
    return copy->direction == cudaMemcpyDeviceToDevice ? DEVICE_BYTES_PER_NS : BUS_BYTES_PER_NS;
}

/* Returns how long the work took on the device. */
static uint64_t perform(struct work *work)
{
    const struct work_facts *facts = &work->facts;
    if (facts->direction != cudaMemcpyDeviceToHost) {
        dirty_bytes[facts->device] = smaller(dirty_bytes[facts->device] + facts->bytes, L2_BYTES);
    }
    switch (facts->kind) {
    case WORK_KERNEL:
        return kernel_run(work) * (facts->start < clocks_are_up_from ? IDLE_SLOWDOWN : 1) +
               write_back(work);
    case WORK_COPY:
        /* New inputs follow the long pause in which the host made them. */
        if (facts->direction == cudaMemcpyHostToDevice) {
            clocks_are_up_from = facts->start + (uint64_t)setting("waking") * 1000000;
        }
        memmove(work->destination, work->source ? work->source : work->payload, facts->bytes);
        return TRANSFER_LATENCY_NS + facts->bytes / copied_bytes_per_ns(facts);
    case WORK_FILL:
        memset(work->destination, facts->fill_value, facts->bytes);
        return TRANSFER_LATENCY_NS + facts->bytes / DEVICE_BYTES_PER_NS;
    case WORK_EVENT_RECORD:
        work->event->time = facts->start;
        work->event->pending_records--;
        return 0;
    case WORK_EVENT_WAIT:
        return later(work->event->time, facts->start) - facts->start;
    }
    give_up("perform unknown work");
}

static void run(struct work *work, uint64_t now, bool is_eager)
{
    struct work_facts *facts = &work->facts;
    const uint64_t released = work->released ? work->released : now;
    facts->start = is_eager ? work->submitted : released;
    for (cudaStream_t other = streams_first(); other; other = other->next) {
        if (waits_for(work->stream, other)) {
            facts->start = later(facts->start, other->idle_from);
        }
    }

    memory_show_to(facts->kind == WORK_KERNEL ? (int)facts->device : EVERY_DEVICE);
    facts->end = facts->start + perform(work);
    /* It has seen the host's memory as it is now, so it cannot have ended earlier. */
    if (work->kernel && memory_reach(work->payload, work->payload_size).has_host_memory) {
        facts->end = later(facts->end, now);
    }
    work->stream->idle_from = facts->end;
    if (current_observer()) {
        current_observer()->finished(facts);
    }
}

static void sleep_until(uint64_t time)
{
    const struct timespec until = {(time_t)(time / 1000000000U), (long)(time % 1000000000U)};
    int error;
    do {
        error = clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL);
    } while (error == EINTR);
    require(error == 0, "wait for the device");
}

static cudaError_t finish_awaited(int device)
{
    mark_due_work();

    const uint64_t now = realtime_ns();
    if (first) {
        const bool is_eager = setting("eager");
        for (struct work *work = first, *next; work; work = next) {
            next = work->next;
            if (work->is_due && context_error() == cudaSuccess) {
                run(work, now, is_eager);
                take_out(work);
                work_free(work);
            } else if (work->stream->device != device && !work->released) {
                work->released = now;
            }
        }
        memory_show_to(HOST);
    }

    uint64_t end = now;
    for (cudaStream_t stream = streams_first(); stream; stream = stream->next) {
        end = later(end, stream->idle_from);
        stream->is_awaited = false;
    }
    sleep_until(end);
    return context_error();
}

cudaError_t queue_finish_stream(cudaStream_t stream)
{
    if (stream->capture) {
        return cudaErrorStreamCaptureUnsupported;
    }
    await_with_predecessors(stream);
    return finish_awaited(stream->device);
}

static bool is_on(cudaStream_t stream, int device)
{
    return device == EVERY_DEVICE || stream->device == device;
}

cudaError_t queue_finish_device(int device)
{
    for (cudaStream_t stream = streams_first(); stream; stream = stream->next) {
        if (is_on(stream, device) && stream->capture) {
            return cudaErrorStreamCaptureUnsupported;
        }
    }
    for (cudaStream_t stream = streams_first(); stream; stream = stream->next) {
        stream->is_awaited = is_on(stream, device);
    }
    return finish_awaited(device);
}

cudaError_t queue_finish_all(void)
{
    return queue_finish_device(EVERY_DEVICE);
}
