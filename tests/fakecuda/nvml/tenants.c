/* Who is on a GPU, and how hard each works. */
#include "nvml.h"

struct process_info {
    unsigned pid;
    unsigned long long used_memory;
    unsigned gpu_instance;
    unsigned compute_instance;
};

struct load_sample {
    unsigned pid;
    unsigned long long microseconds;
    unsigned sm;
    unsigned memory;
    unsigned encoder;
    unsigned decoder;
};

struct utilization {
    unsigned gpu;
    unsigned memory;
};

enum list { COMPUTE = 1, GRAPHICS = 2, MPS_CLIENTS = 4 };

struct process {
    unsigned pid;
    unsigned lists;
    long load;
};

#define MAX_PROCESSES 64
#define SAMPLE_ROOM 100
#define OWN_LOAD 60
#define VISITOR_LOAD 40

/* As in a container, the ids are the host's and match no process here. */
#define HOST_PID_OFFSET 4200000U
#define FIRST_STRANGER_PID 9000000U

/* Decided when the compute processes are listed, and true for the rest of that reading. */
static bool has_visitor;

static size_t add_ours(int gpu, struct process *processes)
{
    unsigned pids[MAX_PROCESSES / 2];
    const size_t ours = list_tenants(gpu, pids, MAX_PROCESSES / 2);
    const unsigned offset = setting("true-pids") ? 0 : HOST_PID_OFFSET;
    const bool has_mps = setting("mps");
    size_t count = 0;
    for (; count < ours; count++) {
        const long load = is_working(pids[count]) ? OWN_LOAD : 0;
        processes[count] = has_mps
                               ? (struct process){pids[count] + offset, COMPUTE | MPS_CLIENTS, 0}
                               : (struct process){pids[count] + offset, COMPUTE, load};
    }
    /* The server is there all the time, and its clients' work counts as its own. */
    if (has_mps) {
        processes[count++] = (struct process){FIRST_STRANGER_PID - 1, COMPUTE, ours ? OWN_LOAD : 0};
    }
    return count;
}

static size_t list_all(int gpu, struct process *processes)
{
    size_t count = add_ours(gpu, processes);
    if (gpu_setting(gpu, "desktop")) {
        processes[count++] =
            (struct process){FIRST_STRANGER_PID - 2, COMPUTE | GRAPHICS, setting("desktop")};
    }
    if (has_visitor) {
        processes[count++] = (struct process){FIRST_STRANGER_PID - 3, COMPUTE, VISITOR_LOAD};
    }
    for (long i = 0; i < gpu_setting(gpu, "tenants") && count < MAX_PROCESSES; i++) {
        processes[count++] = (struct process){FIRST_STRANGER_PID + (unsigned)i, COMPUTE,
                                              i == 0 ? setting("tenant-load") : 0};
    }
    return count;
}

static enum result list(int gpu, enum list which, unsigned *count, struct process_info *infos)
{
    struct process processes[MAX_PROCESSES];
    const size_t total = setting("hidden-tenants") ? 0 : list_all(gpu, processes);
    const unsigned capacity = *count;
    *count = 0;
    for (size_t i = 0; i < total; i++) {
        if (!(processes[i].lists & which)) {
            continue;
        }
        if (*count < capacity) {
            infos[*count] = (struct process_info){processes[i].pid, 1 << 20, ~0U, ~0U};
        }
        ++*count;
    }
    return *count <= capacity ? SUCCESS : INSUFFICIENT_SIZE;
}

enum result nvmlDeviceGetComputeRunningProcesses_v3(const int *device, unsigned *count,
                                                    struct process_info *infos)
{
    has_visitor = strikes_measurement(*device, "visitor");
    return list(*device, COMPUTE, count, infos);
}

enum result nvmlDeviceGetGraphicsRunningProcesses_v3(const int *device, unsigned *count,
                                                     struct process_info *infos)
{
    return list(*device, GRAPHICS, count, infos);
}

enum result nvmlDeviceGetMPSComputeRunningProcesses_v3(const int *device, unsigned *count,
                                                       struct process_info *infos)
{
    return list(*device, MPS_CLIENTS, count, infos);
}

enum result nvmlDeviceGetProcessUtilization(const int *device, struct load_sample *samples,
                                            unsigned *count, unsigned long long since)
{
    const unsigned long long now = realtime_ns() / 1000;
    if (*device >= CARD_COUNT || setting("no-process-load")) {
        return NOT_SUPPORTED;
    }
    if (!samples || *count < SAMPLE_ROOM) {
        *count = SAMPLE_ROOM;
        return INSUFFICIENT_SIZE;
    }
    struct process processes[MAX_PROCESSES];
    const size_t total = since <= now ? list_all(*device, processes) : 0;
    unsigned found = 0;
    for (size_t i = 0; i < total; i++) {
        if (processes[i].load > 0) {
            samples[found++] = (struct load_sample){
                .pid = processes[i].pid, .microseconds = now, .sm = (unsigned)processes[i].load};
        }
    }
    if (found == 0) {
        return NOT_FOUND;
    }
    *count = found;
    return SUCCESS;
}

enum result nvmlDeviceGetUtilizationRates(const int *device, struct utilization *utilization)
{
    if (*device >= CARD_COUNT) {
        return NOT_SUPPORTED;
    }
    struct process processes[MAX_PROCESSES];
    const size_t total = list_all(*device, processes);
    long load = was_joined_within(*device, setting("load-echo")) ? OWN_LOAD : 0;
    for (size_t i = 0; i < total; i++) {
        load += processes[i].load;
    }
    *utilization = (struct utilization){.gpu = (unsigned)(load < 100 ? load : 100)};
    return SUCCESS;
}
