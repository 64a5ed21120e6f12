/*
 * Work on its way through the device. Nothing runs until the host waits for it, and then only what
 * that wait covers. So work always ends after its launch has returned, and its times follow from
 * the work alone, not from how fast the host submitted it. With the setting "eager" they are as if
 * each piece had started when it was submitted. A wait for one device leaves the work of the others
 * undone, but they do not idle meanwhile: its times start from that wait.
 */
#ifndef FAKECUDA_QUEUE_H
#define FAKECUDA_QUEUE_H

#include "observer.h"
#include "simulated_kernel.h"

struct CUstream_st {
    struct CUstream_st *next;
    uint32_t id;
    int device;
    bool is_default;
    bool is_blocking; /* it and its device's default stream wait for each other */
    bool is_destroyed;
    bool is_awaited;
    bool was_polled;
    uint64_t idle_from;
    cudaGraph_t capture;
    cudaStreamAttrValue access_policy;
};

struct CUevent_st {
    struct CUevent_st *next;
    int device;
    cudaStream_t stream; /* where it was last recorded */
    cudaGraph_t capture;
    unsigned pending_records;
    bool is_timed;
    uint64_t time;
};

struct work {
    struct work *previous;
    struct work *next;
    struct work_facts facts;
    cudaStream_t stream;
    uint64_t submitted;
    uint64_t released; /* when the host first waited for another device, or 0 */
    bool is_due;

    const struct simulated_kernel *kernel;
    void *destination;
    const void *source; /* NULL when the payload is the source */
    cudaEvent_t event;
    cudaStream_t event_stream;

    /* Copied at submission: a kernel's arguments, or pageable memory on its way to the device. */
    void *payload;
    size_t payload_size;
};

/* Copies `work` and its payload into the stream, or into the graph that the stream captures. */
cudaError_t queue_submit(cudaStream_t handle, const struct work *work);

/* Waits for one stream and all that it depends on, for a device's streams, or for every stream. */
cudaError_t queue_finish_stream(cudaStream_t stream);
cudaError_t queue_finish_device(int device);
cudaError_t queue_finish_all(void);

bool queue_has_work(cudaStream_t stream);

struct work *work_copy(const struct work *work);
void work_free(struct work *work);

#endif
