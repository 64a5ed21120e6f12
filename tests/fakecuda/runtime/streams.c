#include "streams.h"

#include <cupti_driver_cbid.h>

#include "call.h"
#include "devices.h"
#include "machine.h"
#include "queue.h"

#define FIRST_STREAM_ID 7

static cudaStream_t streams;
static cudaEvent_t events;

cudaStream_t streams_first(void)
{
    return streams;
}

static cudaStream_t add_stream(int device, bool is_blocking)
{
    cudaStream_t stream = allocate_zeroed(sizeof *stream);
    *stream = (struct CUstream_st){
        .next = streams,
        .id = streams ? streams->id + 1 : FIRST_STREAM_ID,
        .device = device,
        .is_blocking = is_blocking,
    };
    streams = stream;
    return stream;
}

static cudaStream_t default_stream(int device)
{
    static cudaStream_t defaults[GPU_COUNT];
    if (!defaults[device]) {
        defaults[device] = add_stream(device, true);
        defaults[device]->is_default = true;
    }
    return defaults[device];
}

cudaStream_t stream_find(cudaStream_t handle)
{
    if ((uintptr_t)handle <= (uintptr_t)cudaStreamPerThread) {
        return default_stream(context_device());
    }
    for (cudaStream_t stream = streams; stream; stream = stream->next) {
        if (stream == handle && !stream->is_destroyed) {
            return stream;
        }
    }
    return NULL;
}

static cudaError_t create_stream(cudaStream_t *handle, unsigned flags)
{
    /* A context has its default stream before any other. */
    const int device = default_stream(context_device())->device;
    *handle = add_stream(device, !(flags & cudaStreamNonBlocking));
    return cudaSuccess;
}

static cudaError_t destroy_stream(cudaStream_t stream)
{
    if (!stream || stream->is_default) {
        return cudaErrorInvalidResourceHandle;
    }
    stream->is_destroyed = true;
    return cudaSuccess;
}

static cudaError_t finish_stream(cudaStream_t stream)
{
    return stream ? queue_finish_stream(stream) : cudaErrorInvalidResourceHandle;
}

/* Busy at the first poll and done at the second, so that a polling loop meets both and ends. */
static cudaError_t poll_stream(cudaStream_t stream)
{
    if (stream && queue_has_work(stream)) {
        stream->was_polled = !stream->was_polled;
        if (stream->was_polled) {
            return cudaErrorNotReady;
        }
    }
    return finish_stream(stream);
}

static cudaError_t access_policy(cudaStream_t stream, cudaStreamAttrID attribute,
                                 const cudaStreamAttrValue *set, cudaStreamAttrValue *get)
{
    if (!stream || attribute != cudaStreamAttributeAccessPolicyWindow) {
        return cudaErrorInvalidValue;
    }
    if (set) {
        stream->access_policy = *set;
    }
    if (get) {
        *get = stream->access_policy;
    }
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream)
{
    return RUNTIME_CALL(cudaStreamCreate_v3020, create_stream(pStream, 0));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    return RUNTIME_CALL(cudaStreamCreateWithFlags_v5000, create_stream(pStream, flags));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return RUNTIME_CALL(cudaStreamDestroy_v5050, destroy_stream(stream_find(stream)));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return RUNTIME_CALL(cudaStreamSynchronize_v3020, finish_stream(stream_find(stream)));
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return RUNTIME_CALL(cudaStreamQuery_v3020, poll_stream(stream_find(stream)));
}

cudaError_t cudaDeviceSynchronize(void)
{
    return RUNTIME_CALL(cudaDeviceSynchronize_v3020, queue_finish_device(context_device()));
}

cudaError_t cudaStreamSetAttribute(cudaStream_t hStream, cudaStreamAttrID attr,
                                   const cudaStreamAttrValue *value)
{
    return RUNTIME_CALL(cudaStreamSetAttribute_v11000,
                        access_policy(stream_find(hStream), attr, value, NULL));
}

cudaError_t cudaStreamGetAttribute(cudaStream_t hStream, cudaStreamAttrID attr,
                                   cudaStreamAttrValue *value_out)
{
    return RUNTIME_CALL(cudaStreamGetAttribute_v11000,
                        access_policy(stream_find(hStream), attr, NULL, value_out));
}

static cudaError_t create_event(cudaEvent_t *handle, unsigned flags)
{
    cudaEvent_t event = allocate_zeroed(sizeof *event);
    event->next = events;
    event->device = context_device();
    event->is_timed = !(flags & cudaEventDisableTiming);
    events = event;
    *handle = event;
    return cudaSuccess;
}

static cudaError_t record_event(cudaEvent_t event, cudaStream_t stream)
{
    if (!event || !stream || event->device != stream->device) {
        return cudaErrorInvalidResourceHandle;
    }
    event->capture = stream->capture;
    if (stream->capture) {
        return cudaSuccess;
    }

    event->stream = stream;
    event->pending_records++;
    return queue_submit(stream, &(struct work){.facts.kind = WORK_EVENT_RECORD, .event = event});
}

static cudaError_t wait_for_event(cudaStream_t stream, cudaEvent_t event)
{
    if (!event || !stream) {
        return cudaErrorInvalidResourceHandle;
    }
    if (event->capture) {
        stream->capture = event->capture;
        return cudaSuccess;
    }

    const struct work wait = {
        .facts.kind = WORK_EVENT_WAIT,
        .event = event,
        .event_stream = event->stream,
    };
    return queue_submit(stream, &wait);
}

/* The default stream stands for the context, once it has waited for each of the others. */
static cudaError_t record_context(int device, cudaEvent_t event)
{
    cudaStream_t whole = default_stream(device);
    cudaError_t error = cudaSuccess;
    for (cudaStream_t stream = streams; stream && !error; stream = stream->next) {
        if (stream->device == device && !stream->is_blocking) {
            error = record_event(event, stream);
            error = error ? error : wait_for_event(whole, event);
        }
    }
    return error ? error : record_event(event, whole);
}

static cudaError_t hold_context(int device, cudaEvent_t event)
{
    cudaError_t error = wait_for_event(default_stream(device), event);
    for (cudaStream_t stream = streams; stream && !error; stream = stream->next) {
        if (stream->device == device && !stream->is_blocking) {
            error = wait_for_event(stream, event);
        }
    }
    return error;
}

/* Toolkits before 12.5 have no ids for these two. */
cudaError_t simulated_context_record(int device, cudaEvent_t event)
{
    return API_CALL(true, CUPTI_DRIVER_TRACE_CBID_INVALID, "cuCtxRecordEvent",
                    record_context(device, event));
}

cudaError_t simulated_context_wait(int device, cudaEvent_t event)
{
    return API_CALL(true, CUPTI_DRIVER_TRACE_CBID_INVALID, "cuCtxWaitEvent",
                    hold_context(device, event));
}

static cudaError_t settle_event(cudaEvent_t event, cudaError_t (*settle)(cudaStream_t))
{
    if (!event) {
        return cudaErrorInvalidResourceHandle;
    }
    return event->pending_records ? settle(event->stream) : cudaSuccess;
}

static cudaError_t elapsed_time(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    if (!start || !end || !start->stream || !end->stream || !start->is_timed || !end->is_timed) {
        return cudaErrorInvalidResourceHandle;
    }
    if (start->device != end->device) {
        return cudaErrorInvalidResourceHandle;
    }
    if (start->pending_records || end->pending_records) {
        return cudaErrorNotReady;
    }
    *milliseconds = (float)((double)(int64_t)(end->time - start->time) / 1e6);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return RUNTIME_CALL(cudaEventCreate_v3020, create_event(event, 0));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return RUNTIME_CALL(cudaEventCreateWithFlags_v3020, create_event(event, flags));
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return RUNTIME_CALL(cudaEventDestroy_v3020,
                        event ? cudaSuccess : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return RUNTIME_CALL(cudaEventRecord_v3020, record_event(event, stream_find(stream)));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    (void)flags;
    return RUNTIME_CALL(cudaStreamWaitEvent_v3020, wait_for_event(stream_find(stream), event));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return RUNTIME_CALL(cudaEventSynchronize_v3020, settle_event(event, finish_stream));
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return RUNTIME_CALL(cudaEventQuery_v3020, settle_event(event, poll_stream));
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    return RUNTIME_CALL(cudaEventElapsedTime_v3020, elapsed_time(ms, start, end));
}
