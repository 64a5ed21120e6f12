#include "harness/nvml.h"

#include "probe/capture.h"
#include "warptrend.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { NVML_SUCCESS = 0, NVML_ERROR_NOT_FOUND = 6 };
enum { NVML_CLOCK_SM = 1, NVML_CLOCK_MEM = 2 };
enum { NVML_DEVICE_MIG_ENABLE = 1 };

/* The driver asks for room for 100 samples however few it has. */
enum { MAX_LOAD_SAMPLES = 1024 };

typedef struct nvmlDevice_st *NvmlDevice;

typedef struct {
    unsigned pid;
    unsigned long long used_memory;
    unsigned gpu_instance;
    unsigned compute_instance;
} ProcessInfo;

typedef struct {
    unsigned pid;
    unsigned long long microseconds;
    unsigned sm;
    unsigned memory;
    unsigned encoder;
    unsigned decoder;
} LoadSample;

typedef struct {
    unsigned gpu;
    unsigned memory;
} Utilization;

typedef int (*ListProcesses)(NvmlDevice device, unsigned *count, ProcessInfo *infos);
typedef int (*ReadClock)(NvmlDevice device, int type, unsigned *mhz);

static struct {
    bool was_tried;
    char driver_version[80];
    int (*count)(unsigned *count);
    int (*handle_by_index)(unsigned index, NvmlDevice *device);
    int (*handle_by_uuid)(const char *uuid, NvmlDevice *device);
    int (*uuid)(NvmlDevice device, char *uuid, unsigned size);
    int (*mig_mode)(NvmlDevice card, unsigned *current, unsigned *pending);
    int (*max_instances)(NvmlDevice card, unsigned *count);
    int (*instance)(NvmlDevice card, unsigned index, NvmlDevice *instance);
    int (*card_of)(NvmlDevice instance, NvmlDevice *card);
    ListProcesses compute_processes;
    ListProcesses graphics_processes;
    ListProcesses mps_processes;
    int (*process_loads)(NvmlDevice device, LoadSample *samples, unsigned *count,
                         unsigned long long since);
    int (*utilization)(NvmlDevice device, Utilization *utilization);
    ReadClock clock;
    ReadClock max_clock;
    int (*clock_reasons)(NvmlDevice device, unsigned long long *reasons);
} nvml;

/* A driver may lack any of these functions, and a device may refuse any. */
#define ANSWERS(function, ...) ((function) && (function)(__VA_ARGS__) == NVML_SUCCESS)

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
    if (!init || init() != NVML_SUCCESS ||
        !ANSWERS(driver_version, nvml.driver_version, sizeof nvml.driver_version)) {
        nvml.driver_version[0] = '\0';
        return;
    }
    nvml.count = dlsym(library, "nvmlDeviceGetCount_v2");
    nvml.handle_by_index = dlsym(library, "nvmlDeviceGetHandleByIndex_v2");
    nvml.handle_by_uuid = dlsym(library, "nvmlDeviceGetHandleByUUID");
    nvml.uuid = dlsym(library, "nvmlDeviceGetUUID");
    nvml.mig_mode = dlsym(library, "nvmlDeviceGetMigMode");
    nvml.max_instances = dlsym(library, "nvmlDeviceGetMaxMigDeviceCount");
    nvml.instance = dlsym(library, "nvmlDeviceGetMigDeviceHandleByIndex");
    nvml.card_of = dlsym(library, "nvmlDeviceGetDeviceHandleFromMigDeviceHandle");
    nvml.compute_processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
    nvml.graphics_processes = dlsym(library, "nvmlDeviceGetGraphicsRunningProcesses_v3");
    nvml.mps_processes = dlsym(library, "nvmlDeviceGetMPSComputeRunningProcesses_v3");
    nvml.process_loads = dlsym(library, "nvmlDeviceGetProcessUtilization");
    nvml.utilization = dlsym(library, "nvmlDeviceGetUtilizationRates");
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

/* Remembered, because the search may start up every other GPU. */
static NvmlDevice find_device(const char *uuid)
{
    static struct {
        char uuid[NVML_UUID_SIZE];
        NvmlDevice device;
    } found[WT_MAX_GPUS];
    static size_t finds;
    load();
    for (size_t i = 0; i < WT_MAX_GPUS; i++) {
        if (strcmp(uuid, found[i].uuid) == 0) {
            return found[i].device;
        }
    }
    NvmlDevice device = NULL;
    if (!ANSWERS(nvml.handle_by_uuid, uuid, &device)) {
        return NULL;
    }
    const size_t slot = finds++ % WT_MAX_GPUS;
    snprintf(found[slot].uuid, sizeof found[slot].uuid, "%s", uuid);
    found[slot].device = device;
    return device;
}

static Tenant *find_tenant(GpuReading *reading, unsigned pid)
{
    for (size_t i = 0; i < reading->tenant_count; i++) {
        if (reading->tenants[i].pid == pid) {
            return &reading->tenants[i];
        }
    }
    return NULL;
}

/* A process can be on several lists, as a browser is that both draws and computes. */
static void add_tenants(GpuReading *reading, NvmlDevice device, ListProcesses list)
{
    ProcessInfo infos[MAX_TENANTS];
    unsigned count = MAX_TENANTS;
    if (!ANSWERS(list, device, &count, infos)) {
        return;
    }
    for (unsigned i = 0; i < count && reading->tenant_count < MAX_TENANTS; i++) {
        Tenant *tenant = find_tenant(reading, infos[i].pid);
        if (!tenant) {
            tenant = &reading->tenants[reading->tenant_count++];
            *tenant = (Tenant){.pid = infos[i].pid, .load = NAN};
        }
        tenant->draws |= list == nvml.graphics_processes;
        tenant->is_mps_client |= list == nvml.mps_processes;
    }
}

static void add_loads(GpuReading *reading, NvmlDevice device, double seconds)
{
    static LoadSample samples[MAX_LOAD_SAMPLES];
    if (reading->tenant_count == 0 || !nvml.process_loads) {
        return;
    }
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const double since = ((double)now.tv_sec - seconds) * 1e6 + (double)now.tv_nsec / 1e3;
    unsigned count = MAX_LOAD_SAMPLES;
    const int result = nvml.process_loads(device, samples, &count, (unsigned long long)since);
    /* Only a process that worked has a sample, so finding none is an answer too. */
    if (result != NVML_SUCCESS && result != NVML_ERROR_NOT_FOUND) {
        return;
    }
    for (size_t i = 0; i < reading->tenant_count; i++) {
        reading->tenants[i].load = 0;
    }
    for (unsigned i = 0; result == NVML_SUCCESS && i < count; i++) {
        Tenant *tenant = find_tenant(reading, samples[i].pid);
        if (tenant && samples[i].sm <= 100) { /* drivers have been seen to report garbage */
            tenant->load = fmax(tenant->load, samples[i].sm);
        }
    }
}

static double read_clock(ReadClock read, NvmlDevice device, int type)
{
    unsigned mhz = 0;
    return ANSWERS(read, device, type, &mhz) ? (double)mhz : NAN;
}

static void add_clocks(GpuReading *reading, NvmlDevice device)
{
    NvmlDevice card = NULL;
    if (!ANSWERS(nvml.card_of, device, &card)) {
        card = device; /* it is no MIG instance, and has clocks of its own */
    }
    unsigned long long reasons = 0;
    reading->clock_reasons = ANSWERS(nvml.clock_reasons, card, &reasons) ? reasons : 0;
    reading->sm_mhz = read_clock(nvml.clock, card, NVML_CLOCK_SM);
    reading->max_sm_mhz = read_clock(nvml.max_clock, card, NVML_CLOCK_SM);
    reading->memory_mhz = read_clock(nvml.clock, card, NVML_CLOCK_MEM);
}

static void capture_reading(const char *uuid, double seconds, const GpuReading *reading)
{
    capture_line("nvml", "reading %s seconds=%g load=%g sm=%g max_sm=%g memory=%g reasons=%#llx",
                 uuid, seconds, reading->load, reading->sm_mhz, reading->max_sm_mhz,
                 reading->memory_mhz, reading->clock_reasons);
    for (size_t i = 0; i < reading->tenant_count; i++) {
        const Tenant *tenant = &reading->tenants[i];
        capture_line("nvml", "tenant pid=%u draws=%d mps_client=%d load=%g", tenant->pid,
                     tenant->draws, tenant->is_mps_client, tenant->load);
    }
}

void nvml_read(const char *uuid, double seconds, GpuReading *reading)
{
    *reading = (GpuReading){.load = NAN, .sm_mhz = NAN, .max_sm_mhz = NAN, .memory_mhz = NAN};
    NvmlDevice device = find_device(uuid);
    if (!device) {
        return;
    }
    /* The clocks first, while they are still those of the work that has just ended. */
    add_clocks(reading, device);
    add_tenants(reading, device, nvml.compute_processes);
    add_tenants(reading, device, nvml.graphics_processes);
    add_tenants(reading, device, nvml.mps_processes);
    add_loads(reading, device, seconds);
    Utilization utilization;
    if (ANSWERS(nvml.utilization, device, &utilization)) {
        reading->load = utilization.gpu;
    }
    capture_reading(uuid, seconds, reading);
}

/* Stores the card itself, or its instances if it is split. Answers how many. */
static size_t list_card(unsigned index, NvmlGpu *gpus, size_t capacity)
{
    NvmlDevice card = NULL;
    NvmlGpu gpu = {.card_index = index};
    if (!ANSWERS(nvml.handle_by_index, index, &card) ||
        !ANSWERS(nvml.uuid, card, gpu.card_uuid, sizeof gpu.card_uuid)) {
        return 0;
    }
    unsigned mode = 0;
    unsigned pending_mode = 0;
    if (!ANSWERS(nvml.mig_mode, card, &mode, &pending_mode) || mode != NVML_DEVICE_MIG_ENABLE) {
        memcpy(gpu.uuid, gpu.card_uuid, sizeof gpu.uuid);
        gpus[0] = gpu;
        return 1;
    }
    unsigned slots = 0;
    if (!ANSWERS(nvml.max_instances, card, &slots)) {
        return 0;
    }
    size_t count = 0;
    for (unsigned slot = 0; slot < slots && count < capacity; slot++) {
        NvmlDevice instance = NULL;
        if (ANSWERS(nvml.instance, card, slot, &instance) &&
            ANSWERS(nvml.uuid, instance, gpu.uuid, sizeof gpu.uuid)) {
            gpus[count++] = gpu;
        }
    }
    return count;
}

size_t nvml_list(NvmlGpu *gpus, size_t capacity)
{
    load();
    unsigned cards = 0;
    if (!ANSWERS(nvml.count, &cards)) {
        return 0;
    }
    size_t count = 0;
    for (unsigned index = 0; index < cards && count < capacity; index++) {
        count += list_card(index, gpus + count, capacity - count);
    }
    return count;
}
