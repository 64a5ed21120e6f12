/*
 * NVML, which ignores CUDA_VISIBLE_DEVICES. Not every toolkit has nvml.h, so the few types that
 * matter here are spelled out as that header has them. A handle points to the GPU's number.
 */
#ifndef FAKECUDA_NVML_H
#define FAKECUDA_NVML_H

#include "machine.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum result {
    SUCCESS = 0,
    UNINITIALIZED = 1,
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    DRIVER_NOT_LOADED = 9,
};

/* Some faults strike only during a measurement, and spare a look at an untaken GPU. */
static inline bool strikes_measurement(int gpu, const char *fault)
{
    unsigned pid;
    return list_tenants(gpu, &pid, 1) > 0 && !is_spared(gpu) && fault_strikes(fault);
}

#endif
