/* NVML, loaded at run time: it comes with the driver, and some toolkits lack its header. */
#ifndef WARPTREND_HARNESS_NVML_H
#define WARPTREND_HARNESS_NVML_H

#include <stdbool.h>

/* What NVML would not say is NaN or 0. */
typedef struct {
    double processes; /* with a compute context, ours included */
    double sm_mhz;
    double max_sm_mhz;
    double memory_mhz;
    unsigned long long clock_reasons;
} GpuReading;

/* NULL if NVML cannot be used. */
const char *nvml_driver_version(void);

GpuReading nvml_read(const char *uuid);

/* What holds the clocks down enough to spoil a measurement, or NULL. `rated_sm_mhz` may be 0. */
const char *nvml_throttling(const GpuReading *reading, double rated_sm_mhz);

#endif
