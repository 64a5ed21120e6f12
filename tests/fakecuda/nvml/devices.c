#include <stdio.h>
#include <string.h>

#include "nvml.h"

#define UNREACHABLE_MHZ 1400
#define CLOCK_SM 1
#define CLOCK_MEMORY 2
#define REASON_APPLICATION_CLOCKS 0x2ULL
#define REASON_POWER_CAP 0x4ULL
#define REASON_THERMAL 0x40ULL
#define INSTANCE_SLOTS 7

static const int handles[GPU_COUNT] = {0, 1, 2, 3, 4, 5};
static int users;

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
    const int needed = snprintf(version, length, "%ld.0-simulated", setting("driver"));
    return (unsigned)needed < length ? SUCCESS : INSUFFICIENT_SIZE;
}

enum result nvmlDeviceGetHandleByUUID(const char *uuid, const int **device)
{
    if (users == 0) {
        return UNINITIALIZED;
    }
    for (int gpu = 0; gpu < GPU_COUNT; gpu++) {
        if (gpu_exists(gpu) && strcmp(uuid, gpu_uuid(gpu)) == 0) {
            *device = &handles[gpu];
            return SUCCESS;
        }
    }
    return NOT_FOUND;
}

enum result nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = (unsigned)present_cards();
    return users > 0 ? SUCCESS : UNINITIALIZED;
}

enum result nvmlDeviceGetHandleByIndex_v2(unsigned index, const int **device)
{
    return index < (unsigned)present_cards()
               ? nvmlDeviceGetHandleByUUID(gpu_uuid((int)index), device)
               : INVALID_ARGUMENT;
}

enum result nvmlDeviceGetUUID(const int *device, char *uuid, unsigned length)
{
    return (unsigned)snprintf(uuid, length, "%s", gpu_uuid(*device)) < length ? SUCCESS
                                                                              : INSUFFICIENT_SIZE;
}

enum result nvmlDeviceGetMigMode(const int *device, unsigned *current, unsigned *pending)
{
    *current = *pending = setting("mig") != 0;
    return *device == SPLIT_CARD ? SUCCESS : NOT_SUPPORTED;
}

enum result nvmlDeviceGetMaxMigDeviceCount(const int *device, unsigned *count)
{
    *count = *device == SPLIT_CARD ? INSTANCE_SLOTS : 0;
    return SUCCESS;
}

/* The slots that are taken need not be the first ones. */
enum result nvmlDeviceGetMigDeviceHandleByIndex(const int *device, unsigned slot,
                                                const int **instance)
{
    if (*device != SPLIT_CARD || (slot != 1 && slot != 4)) {
        return NOT_FOUND;
    }
    *instance = &handles[CARD_COUNT + (slot == 4)];
    return SUCCESS;
}

enum result nvmlDeviceGetDeviceHandleFromMigDeviceHandle(const int *instance, const int **card)
{
    if (*instance < CARD_COUNT) {
        return INVALID_ARGUMENT;
    }
    *card = &handles[SPLIT_CARD];
    return SUCCESS;
}

/* As on a GeForce, the SM never runs at its maximum. */
enum result nvmlDeviceGetMaxClockInfo(const int *device, int type, unsigned *megahertz)
{
    if (*device >= CARD_COUNT || (type != CLOCK_SM && type != CLOCK_MEMORY)) {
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
    if (*device >= CARD_COUNT) {
        return INVALID_ARGUMENT;
    }
    *reasons =
        strikes_measurement(*device, "throttle") ? REASON_THERMAL : REASON_APPLICATION_CLOCKS;
    *reasons |= setting("power-cap") ? REASON_POWER_CAP : 0;
    *reasons |= (unsigned long long)setting("clock-reasons");
    return SUCCESS;
}
