/* Lists the GPUs, without making a context on any. */
#include "harness/gpu.h"
#include "harness/nvml.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_GPUS = 256 };

/* An entry of CUDA_VISIBLE_DEVICES is an index, or a UUID that may be cut short. */
static bool is_named(const NvmlGpu *candidate, const char *entry, size_t length)
{
    char index[16];
    snprintf(index, sizeof index, "%u", candidate->card_index);
    if (length == strlen(index) && strncmp(entry, index, length) == 0) {
        return true;
    }
    return length > strlen("GPU-") && (strncmp(entry, candidate->uuid, length) == 0 ||
                                       strncmp(entry, candidate->card_uuid, length) == 0);
}

static bool is_visible(const NvmlGpu *candidate)
{
    const char *entry = getenv("CUDA_VISIBLE_DEVICES");
    if (!entry) {
        return true;
    }
    for (; *entry; entry += strspn(entry, ",")) {
        const size_t length = strcspn(entry, ",");
        if (is_named(candidate, entry, length)) {
            return true;
        }
        entry += length;
    }
    return false;
}

/* Where MIG is on, CUDA shows a process one instance and hides the other GPUs. NVML sees them. */
static void list_apart(Json *reply)
{
    static NvmlGpu gpus[MAX_GPUS];
    const size_t count = nvml_list(gpus, MAX_GPUS);
    Json *uuids = json_object_new_array();
    bool has_instance = false;
    for (size_t i = 0; i < count; i++) {
        if (is_visible(&gpus[i])) {
            json_append_text(uuids, gpus[i].uuid);
            has_instance |= strcmp(gpus[i].uuid, gpus[i].card_uuid) != 0;
        }
    }
    if (has_instance) {
        json_set(reply, "apart", json_object_get(uuids));
    }
    json_object_put(uuids);
}

static void describe(const GpuInfo *info, int index, Json *device)
{
    char architecture[32];
    snprintf(architecture, sizeof architecture, "sm_%d%d", info->major, info->minor);
    json_set_text(device, "id", info->uuid);
    json_set_text(device, "kind", "gpu");
    json_set_int(device, "index", index);
    json_set_text(device, "name", info->name);
    json_set_text(device, "architecture", architecture);
    json_set_int(device, "memory", (int64_t)info->memory);
    Json *limits = json_add_object(device, "limits");
    json_set_int(limits, "multiprocessors", info->multiprocessors);
    json_set_int(limits, "warps", info->max_warps);
    json_set_int(limits, "blocks", info->max_blocks);
    json_set_number(limits, "rated_sm_mhz", info->rated_sm_mhz > 0 ? info->rated_sm_mhz : NAN);
}

bool gpu_list(Json *request, Json *reply, Outcome *outcome)
{
    (void)request;
    Json *devices = json_add_array(reply, "devices");
    list_apart(reply);
    int count = 0;
    if (!gpu_load_runtime(reply, outcome) ||
        !gpu_is_usable(gpu.cuda->count_devices(&count), outcome)) {
        return false;
    }
    for (int index = 0; index < count; index++) {
        GpuInfo info;
        if (!gpu_is_usable(gpu.cuda->describe(index, &info), outcome)) {
            return false;
        }
        describe(&info, index, json_append_object(devices));
    }
    return true;
}
