/* The harness's own kernels, in libwarptrend-instruments.so. Each function launches one. */
#ifndef WARPTREND_HARNESS_INSTRUMENTS_H
#define WARPTREND_HARNESS_INSTRUMENTS_H

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In host memory that the device can reach. */
typedef struct {
    volatile uint32_t gate_is_open;
    volatile uint32_t gate_gave_up;
    volatile uint64_t watched_ns;
    volatile uint64_t absent_ns;
} Mailbox;

/* Reads a buffer of zeros, which leaves L2 full of its lines, none of them dirty. */
cudaError_t instrument_sweep(void *zeros, size_t size, int multiprocessors, cudaStream_t stream);

/* Spins until the host opens the gate, or gives up after `patience_ns`. */
cudaError_t instrument_gate(Mailbox *mailbox, uint64_t patience_ns, cudaStream_t stream);

/* Spins for `duration_ns`, and adds up the stretches in which it was off the GPU. */
cudaError_t instrument_sentry(Mailbox *mailbox, uint64_t duration_ns, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
