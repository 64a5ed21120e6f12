/* Kernels: their registration, their launch through either API, and their duration. */
#ifndef FAKECUDA_KERNELS_H
#define FAKECUDA_KERNELS_H

#include "queue.h"

/* Runs a queued kernel, and returns how long it took on the device. */
uint64_t kernel_run(struct work *work);

#endif
