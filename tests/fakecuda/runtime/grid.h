/* Runs a kernel on the CPU: one block after another, and one fiber for each thread of a block. */
#ifndef FAKECUDA_GRID_H
#define FAKECUDA_GRID_H

#include "observer.h"
#include "simulated_kernel.h"

struct grid_outcome {
    cudaError_t error; /* sticky: after one, no grid may run again */
    uint64_t longest_thread_ns;
    size_t static_shared;
};

struct grid_outcome grid_run(const struct simulated_kernel *kernel, void **arguments,
                             const struct work_facts *launch);

#endif
