/*
 * NVML, which ignores CUDA_VISIBLE_DEVICES. Not every toolkit has nvml.h, so the few types that
 * matter here are spelled out as that header has them.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "machine.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum result {
    SUCCESS = 0,
    UNINITIALIZED = 1,
    INVALID_ARGUMENT = 2,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    DRIVER_NOT_LOADED = 9,
};

struct process_info {
    unsigned pid;
    unsigned long long used_memory;
    unsigned gpu_instance;
    unsigned compute_instance;
};

#define UNREACHABLE_MHZ 1400
#define CLOCK_SM 1
#define CLOCK_MEMORY 2
#define REASON_IDLE 0x1ULL
#define REASON_POWER_CAP 0x4ULL
#define REASON_THERMAL 0x40ULL
#define MAX_PROCESSES 64
#define FIRST_STRANGER_PID 4200000U

static const int handles[GPU_COUNT] = {0, 1};
static int users;

/* Some faults strike only a process that is measuring, and spare one that lists the devices. */
static bool strikes_tenant(int gpu, const char *fault)
{
    unsigned pids[MAX_PROCESSES];
    const size_t count = list_tenants(gpu, pids, MAX_PROCESSES);
    for (size_t i = 0; i < count; i++) {
        if (pids[i] == (unsigned)getpid()) {
            return fault_strikes(fault);
        }
    }
    return false;
}

enum result nvmlInit_v2(void)
{
    if (setting("no-nvml")) {
        return DRIVER_NOT_LOADED;
    }
    users++;
    return SUCCESS;
}

enum result nvmlShutdown(void)
{
    if (users == 0) {
        return UNINITIALIZED;
    }
    users--;
    return SUCCESS;
}

const char *nvmlErrorString(enum result result)
{
    return result == DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Unknown Error";
}

enum result nvmlSystemGetDriverVersion(char *version, unsigned length)
{
    return (unsigned)snprintf(version, length, "0.0-simulated") < length ? SUCCESS
                                                                         : INSUFFICIENT_SIZE;
}

enum result nvmlDeviceGetHandleByUUID(const char *uuid, const int **device)
{
    if (users == 0) {
        return UNINITIALIZED;
    }
    for (int gpu = 0; gpu < GPU_COUNT; gpu++) {
        if (strcmp(uuid, gpu_uuid(gpu)) == 0) {
            *device = &handles[gpu];
            return SUCCESS;
        }
    }
    return NOT_FOUND;
}

enum result nvmlDeviceGetComputeRunningProcesses_v3(const int *device, unsigned *count,
                                                    struct process_info *processes)
{
    unsigned pids[MAX_PROCESSES];
    const size_t ours = list_tenants(*device, pids, MAX_PROCESSES / 2);

    size_t found = ours;
    const long strangers = setting("tenants") + strikes_tenant(*device, "visitor");
    for (long i = 0; i < strangers && found < MAX_PROCESSES; i++) {
        pids[found++] = FIRST_STRANGER_PID + (unsigned)i;
    }
    log_event("processes gpu=%d ours=%zu strangers=%ld", *device, ours, strangers);

    const unsigned capacity = *count;
    *count = (unsigned)found;
    if (found > capacity) {
        return INSUFFICIENT_SIZE;
    }
    /* As in a container, the ids are the host's and match no process here. */
    for (size_t i = 0; i < found; i++) {
        processes[i] = (struct process_info){pids[i] + FIRST_STRANGER_PID, 1 << 20, ~0U, ~0U};
    }
    return SUCCESS;
}

/* As on a GeForce, the SM never runs at its maximum. */
enum result nvmlDeviceGetMaxClockInfo(const int *device, int type, unsigned *megahertz)
{
    if (!device || (type != CLOCK_SM && type != CLOCK_MEMORY)) {
        return INVALID_ARGUMENT;
    }
    *megahertz = type == CLOCK_SM ? UNREACHABLE_MHZ : GPU_MEMORY_MHZ;
    return SUCCESS;
}

enum result nvmlDeviceGetClockInfo(const int *device, int type, unsigned *megahertz)
{
    const enum result result = nvmlDeviceGetMaxClockInfo(device, type, megahertz);
    if (result == SUCCESS && type == CLOCK_SM) {
        const long cap = setting("power-cap");
        *megahertz = cap ? (unsigned)cap : GPU_CLOCK_MHZ;
    }
    return result;
}

/* A healthy GPU also gives a reason, which is no throttling. */
enum result nvmlDeviceGetCurrentClocksEventReasons(const int *device, unsigned long long *reasons)
{
    if (!device) {
        return INVALID_ARGUMENT;
    }
    *reasons = strikes_tenant(*device, "throttle") ? REASON_THERMAL : REASON_IDLE;
    *reasons |= setting("power-cap") ? REASON_POWER_CAP : 0;
    *reasons |= (unsigned long long)setting("clock-reasons");
    return SUCCESS;
}
