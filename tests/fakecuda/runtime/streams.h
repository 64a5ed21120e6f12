/* Streams and events. Both outlive their destruction, because queued work may still name them. */
#ifndef FAKECUDA_STREAMS_H
#define FAKECUDA_STREAMS_H

#include <cuda_runtime_api.h>

/* The head of the list of all devices' streams, or NULL. */
cudaStream_t streams_first(void);

/* NULL unless the handle names a live stream. A default stream is the current device's. */
cudaStream_t stream_find(cudaStream_t handle);

/* For the stand-in driver: each is about all the streams of a device, blocking or not. */
cudaError_t simulated_context_record(int device, cudaEvent_t event);
cudaError_t simulated_context_wait(int device, cudaEvent_t event);

#endif
