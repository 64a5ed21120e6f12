/* NVML, loaded at run time: it comes with the driver, and some toolkits lack its header. */
#ifndef WARPTREND_HARNESS_NVML_H
#define WARPTREND_HARNESS_NVML_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_TENANTS = 256, NVML_UUID_SIZE = 96 };

enum {
    REASON_IDLE = 0x1,
    REASON_POWER_CAP = 0x4,
    REASON_HARDWARE_SLOWDOWN = 0x8,
    REASON_SOFTWARE_THERMAL = 0x20,
    REASON_HARDWARE_THERMAL = 0x40,
    REASON_POWER_BRAKE = 0x80,
};

/* A process with a context on the GPU, which may be ours. */
typedef struct {
    unsigned pid; /* in a container, it may be the host's number for the process */
    bool draws;
    bool is_mps_client;
    double load; /* percent of the GPU's time */
} Tenant;

/* What NVML would not say is NaN or 0. */
typedef struct {
    Tenant tenants[MAX_TENANTS];
    size_t tenant_count;
    double load; /* percent, over a period of 1/6 to 1 s that ended up to as long ago */
    double sm_mhz;
    double max_sm_mhz;
    double memory_mhz;
    unsigned long long clock_reasons;
} GpuReading;

/* NULL if NVML cannot be used. */
const char *nvml_driver_version(void);

/* The tenants' loads are their highest in the last `seconds`. */
void nvml_read(const char *uuid, double seconds, GpuReading *reading);

/* A card, or one MIG instance of a card that is split. */
typedef struct {
    char uuid[NVML_UUID_SIZE];
    char card_uuid[NVML_UUID_SIZE];
    unsigned card_index;
} NvmlGpu;

/* All of the host's, whatever CUDA_VISIBLE_DEVICES says. Answers how many it stored. */
size_t nvml_list(NvmlGpu *gpus, size_t capacity);

#endif
