#include "harness/nvml.h"

#include <dlfcn.h>
#include <math.h>
#include <stddef.h>

enum { NVML_SUCCESS = 0, NVML_ERROR_INSUFFICIENT_SIZE = 7 };
enum { NVML_CLOCK_SM = 1, NVML_CLOCK_MEM = 2 };
enum {
    REASON_POWER_CAP = 0x4,
    REASON_HARDWARE_SLOWDOWN = 0x8,
    REASON_THERMAL = 0x20 | 0x40,
    REASON_POWER_BRAKE = 0x80,
};

typedef struct nvmlDevice_st *NvmlDevice;

static struct {
    bool was_tried;
    char driver_version[80];
    int (*handle_by_uuid)(const char *uuid, NvmlDevice *device);
    int (*processes)(NvmlDevice device, unsigned *count, void *infos);
    int (*clock)(NvmlDevice device, int type, unsigned *mhz);
    int (*max_clock)(NvmlDevice device, int type, unsigned *mhz);
    int (*clock_reasons)(NvmlDevice device, unsigned long long *reasons);
} nvml;

static void load(void)
{
    if (nvml.was_tried) {
        return;
    }
    nvml.was_tried = true;
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library) {
        return;
    }
    int (*init)(void) = dlsym(library, "nvmlInit_v2");
    int (*driver_version)(char *, unsigned) = dlsym(library, "nvmlSystemGetDriverVersion");
    if (!init || !driver_version || init() != NVML_SUCCESS ||
        driver_version(nvml.driver_version, sizeof nvml.driver_version) != NVML_SUCCESS) {
        nvml.driver_version[0] = '\0';
        return;
    }
    nvml.handle_by_uuid = dlsym(library, "nvmlDeviceGetHandleByUUID");
    nvml.processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
    nvml.clock = dlsym(library, "nvmlDeviceGetClockInfo");
    nvml.max_clock = dlsym(library, "nvmlDeviceGetMaxClockInfo");
    nvml.clock_reasons = dlsym(library, "nvmlDeviceGetCurrentClocksEventReasons");
    if (!nvml.clock_reasons) {
        nvml.clock_reasons = dlsym(library, "nvmlDeviceGetCurrentClocksThrottleReasons");
    }
}

const char *nvml_driver_version(void)
{
    load();
    return nvml.driver_version[0] ? nvml.driver_version : NULL;
}

static double read_clock(int (*function)(NvmlDevice, int, unsigned *), NvmlDevice device, int type)
{
    unsigned mhz = 0;
    return function && function(device, type, &mhz) == NVML_SUCCESS ? (double)mhz : NAN;
}

/* Counted and not matched by pid, because a container sees the host's pids. */
static double count_processes(NvmlDevice device)
{
    unsigned count = 0;
    if (!nvml.processes) {
        return NAN;
    }
    const int result = nvml.processes(device, &count, NULL);
    return result == NVML_SUCCESS || result == NVML_ERROR_INSUFFICIENT_SIZE ? (double)count : NAN;
}

static const char *find_throttling(NvmlDevice device, const GpuReading *reading)
{
    unsigned long long reasons = 0;
    if (!nvml.clock_reasons || nvml.clock_reasons(device, &reasons) != NVML_SUCCESS) {
        return NULL;
    }
    if (reasons & REASON_THERMAL) {
        return "heat";
    }
    if (reasons & (REASON_HARDWARE_SLOWDOWN | REASON_POWER_BRAKE)) {
        return "a hardware slowdown";
    }
    /* A loaded card is often at its power cap, and then runs only a little below its peak. */
    const bool is_far_below_peak = reading->sm_mhz < 0.75 * reading->max_sm_mhz;
    return (reasons & REASON_POWER_CAP) && is_far_below_peak ? "its power cap" : NULL;
}

GpuReading nvml_read(const char *uuid)
{
    GpuReading reading = {NAN, NAN, NAN, NAN, NULL};
    NvmlDevice device = NULL;
    load();
    if (nvml.handle_by_uuid && nvml.handle_by_uuid(uuid, &device) == NVML_SUCCESS) {
        reading.processes = count_processes(device);
        reading.sm_mhz = read_clock(nvml.clock, device, NVML_CLOCK_SM);
        reading.max_sm_mhz = read_clock(nvml.max_clock, device, NVML_CLOCK_SM);
        reading.memory_mhz = read_clock(nvml.clock, device, NVML_CLOCK_MEM);
        reading.throttling = find_throttling(device, &reading);
    }
    return reading;
}
