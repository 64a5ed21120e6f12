/* The visible devices and what they can do. A process may have a context on each. */
#ifndef FAKECUDA_DEVICES_H
#define FAKECUDA_DEVICES_H

#include <cuda_runtime_api.h>
#include <stdbool.h>

/* Small, so that a CPU gets through the work that programs scale by them. */
#define MULTIPROCESSORS 4
#define L2_BYTES (256 << 10)
#define MEMORY_BYTES ((size_t)2 << 30)

#define MAX_BLOCK_THREADS 1024
#define MAX_MULTIPROCESSOR_THREADS 2048
#define MAX_MULTIPROCESSOR_BLOCKS 32
#define MAX_SHARED_BYTES (227 << 10)

/* Starts the driver on first use, and says whether any device is visible. */
cudaError_t devices_error(void);

cudaError_t check_ordinal(int device);

/* The machine's number for a visible device. */
int device_gpu(int device);

/* Both are about the calling thread's current device. */
void context_open(void);
int context_device(void);

/* For the stand-in driver. Unlike the runtime's UUID, this one tells MIG instances apart. */
cudaUUID_t simulated_device_uuid(int device);
bool simulated_has_context(int device);

#endif
