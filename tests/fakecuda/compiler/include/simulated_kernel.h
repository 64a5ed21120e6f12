/* What a kernel compiled for the CPU needs from the stand-in runtime. */
#ifndef FAKECUDA_SIMULATED_KERNEL_H
#define FAKECUDA_SIMULATED_KERNEL_H

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SIMULATED_WARP_SIZE 32

struct simulated_kernel {
    const char *name;
    void (*invoke)(void **arguments); /* NULL for real device code, which does not run */
    const size_t *argument_sizes;
    size_t argument_count;
};

struct simulated_position {
    uint3 thread;
    uint3 block;
    uint3 block_size;
    uint3 grid_size;
    unsigned lane;
};

/* The running thread's. */
extern struct simulated_position simulated_position;

void simulated_register(const void *function, const struct simulated_kernel *kernel);
cudaError_t simulated_launch(const struct simulated_kernel *kernel, dim3 grid, dim3 block,
                             void **arguments, size_t shared, cudaStream_t stream);

/* Waits for the block's other threads, and counts those that voted true. */
unsigned simulated_barrier(int vote);

/* Waits for the lanes in `mask`, and gathers their values. Returns the lanes that took part. */
unsigned simulated_exchange(unsigned mask, uint64_t value, uint64_t values[SIMULATED_WARP_SIZE]);

void *simulated_dynamic_shared(void);

/* Fills a __shared__ variable with garbage the first time that a block declares it. */
int simulated_declare_shared(const volatile void *variable, size_t size);

/* Each thread has a clock of its own, which only these two advance. */
uint64_t simulated_timer(void);
void simulated_sleep(uint64_t nanoseconds);

void simulated_fault(cudaError_t error);

#ifdef __cplusplus
}
#endif

#endif
