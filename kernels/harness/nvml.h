/* NVML, loaded at run time: it comes with the driver, and some toolkits lack its header. */
#ifndef WARPTREND_HARNESS_NVML_H
#define WARPTREND_HARNESS_NVML_H

#include <stdbool.h>

/* What NVML would not say is NaN or NULL. */
typedef struct {
    double processes; /* with a compute context, ours included */
    double sm_mhz;
    double max_sm_mhz;
    double memory_mhz;
    const char *throttling; /* why the clocks are held down, if they are */
} GpuReading;

/* NULL if NVML cannot be used. */
const char *nvml_driver_version(void);

GpuReading nvml_read(const char *uuid);

#endif
