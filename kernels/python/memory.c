/* Moves arrays for Python, so that no library's code need run between a call and its check. */
#include "harness/support.h"
#include "python/bridge.h"

#include <string.h>

static const CudaRuntime *cuda;

static const char *find_runtime(void)
{
    static Outcome outcome;
    if (!cuda) {
        cuda = load_library("libwarptrend-cuda.so", "warptrend_cuda", &outcome);
    }
    return cuda ? NULL : outcome.reason;
}

const char *wt_python_allocate(void **memory, size_t size)
{
    const char *error = find_runtime();
    return error ? error : cuda->allocate(0, memory, size);
}

const char *wt_python_release(void *memory)
{
    return cuda->release(memory);
}

const char *wt_python_copy(void *to, const void *from, size_t size, CopyDirection direction)
{
    const char *error = find_runtime();
    if (!error) {
        error = cuda->synchronize();
    }
    if (!error) {
        error = cuda->copy(to, from, size, direction);
    }
    /* An upload from pageable memory may return before it has arrived. */
    return error ? error : cuda->synchronize();
}

/* Answers the end of what it wrote. */
static char *gather(char *to, const char *from, size_t run, size_t dimensions, const int64_t *shape,
                    const int64_t *strides)
{
    if (dimensions == 0) {
        return mempcpy(to, from, run);
    }
    for (int64_t i = 0; i < *shape; i++) {
        to = gather(to, from + i * *strides, run, dimensions - 1, shape + 1, strides + 1);
    }
    return to;
}

void wt_python_gather(char *to, const char *from, size_t item_size, size_t dimensions,
                      const int64_t *shape, const int64_t *strides)
{
    /* The last dimensions, as far as they are packed already, are one run of bytes. */
    size_t run = item_size;
    while (dimensions > 0 &&
           (shape[dimensions - 1] == 1 || strides[dimensions - 1] == (int64_t)run)) {
        dimensions--;
        run *= (size_t)shape[dimensions];
    }
    if (run > 0) {
        gather(to, from, run, dimensions, shape, strides);
    }
}
