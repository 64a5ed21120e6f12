/* libwarptrend-python.so: the harness, as an interpreter loads it. _harness/bridge.py is the other
 * end. */
#ifndef WARPTREND_PYTHON_BRIDGE_H
#define WARPTREND_PYTHON_BRIDGE_H

#include "harness/cuda_runtime.h"

/* Takes and answers a JSON object. The answer lasts until the next question. */
typedef const char *(*PythonAsk)(const char *question);

/* These two are on the timed path. After a false, the question "failure" says why. */
typedef bool (*PythonReady)(int set);
typedef bool (*PythonCall)(size_t count);

/* Makes this process a worker. */
void wt_python_serve(PythonAsk ask, PythonReady ready, PythonCall call);

/* Each answers NULL, or CUDA's error. A copy first waits for the whole device. */
const char *wt_python_allocate(void **memory, size_t size);
const char *wt_python_release(void *memory);
const char *wt_python_copy(void *to, const void *from, size_t size, CopyDirection direction);

/* Packs a strided array on the host in row-major order. Strides are in bytes. */
void wt_python_gather(char *to, const char *from, size_t item_size, size_t dimensions,
                      const int64_t *shape, const int64_t *strides);

#endif
