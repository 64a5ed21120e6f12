#include "harness/nvml.h"

#include <dlfcn.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

enum { NVML_SUCCESS = 0, NVML_ERROR_INSUFFICIENT_SIZE = 7 };
enum { NVML_CLOCK_SM = 1, NVML_CLOCK_MEM = 2 };
enum {
    REASON_POWER_CAP = 0x4,
    REASON_HARDWARE_SLOWDOWN = 0x8,
    REASON_SOFTWARE_THERMAL = 0x20,
    REASON_HARDWARE_THERMAL = 0x40,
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

/* Remembered, because the search may start up every other GPU. */
static NvmlDevice find_device(const char *uuid)
{
    static char found_uuid[96];
    static NvmlDevice found;
    load();
    if (strcmp(uuid, found_uuid) != 0) {
        NvmlDevice device = NULL;
        if (!nvml.handle_by_uuid || nvml.handle_by_uuid(uuid, &device) != NVML_SUCCESS) {
            return NULL;
        }
        found = device;
        snprintf(found_uuid, sizeof found_uuid, "%s", uuid);
    }
    return found;
}

GpuReading nvml_read(const char *uuid)
{
    NvmlDevice device = find_device(uuid);
    if (!device) {
        return (GpuReading){NAN, NAN, NAN, NAN, 0};
    }
    unsigned long long reasons = 0;
    const bool has_reasons =
        nvml.clock_reasons && nvml.clock_reasons(device, &reasons) == NVML_SUCCESS;
    return (GpuReading){
        .processes = count_processes(device),
        .sm_mhz = read_clock(nvml.clock, device, NVML_CLOCK_SM),
        .max_sm_mhz = read_clock(nvml.max_clock, device, NVML_CLOCK_SM),
        .memory_mhz = read_clock(nvml.clock, device, NVML_CLOCK_MEM),
        .clock_reasons = has_reasons ? reasons : 0,
    };
}

const char *nvml_throttling(const GpuReading *reading, double rated_sm_mhz)
{
    /* A GeForce's maximum lies far above any clock that it holds under load. */
    const double peak = fmin(reading->max_sm_mhz, rated_sm_mhz > 0 ? rated_sm_mhz : NAN);
    const bool is_at_peak = reading->sm_mhz >= peak;
    const bool is_far_below_peak = reading->sm_mhz < 0.75 * peak;
    const unsigned long long reasons = reading->clock_reasons;
    if ((reasons & REASON_HARDWARE_THERMAL) ||
        ((reasons & REASON_SOFTWARE_THERMAL) && !is_at_peak)) {
        return "heat";
    }
    /* A true slowdown halves the clock; NVML also reports one while the clock is changing. */
    if ((reasons & REASON_POWER_BRAKE) ||
        ((reasons & REASON_HARDWARE_SLOWDOWN) && is_far_below_peak)) {
        return "a hardware slowdown";
    }
    /* A loaded card is often at its power cap, and then runs only a little below its peak. */
    return (reasons & REASON_POWER_CAP) && is_far_below_peak ? "its power cap" : NULL;
}
