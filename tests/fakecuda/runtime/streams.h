/* Streams and events. Both outlive their destruction, because queued work may still name them. */
#ifndef FAKECUDA_STREAMS_H
#define FAKECUDA_STREAMS_H

#include <cuda_runtime_api.h>

/* The default stream, which heads the list of all streams. */
cudaStream_t stream_default(void);

/* NULL unless the handle names a live stream. */
cudaStream_t stream_find(cudaStream_t handle);

#endif
