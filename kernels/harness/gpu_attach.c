/* Lists the GPUs, and takes one into use. */
#include "harness/gpu.h"
#include "harness/nvml.h"

#include <stdio.h>

Gpu gpu;

static bool is_usable(const char *error, Outcome *outcome)
{
    return !error || fail(outcome, OUTCOME_NO_DEVICE, "%s", error);
}

static void set_version(Json *object, const char *key, int version)
{
    char text[32];
    snprintf(text, sizeof text, "%d.%d", version / 1000, version % 1000 / 10);
    json_set_text(object, key, version > 0 ? text : NULL);
}

static bool load_runtime(Json *versions, Outcome *outcome)
{
    int driver = 0;
    int runtime = 0;
    gpu.cuda = load_library("libwarptrend-cuda.so", "warptrend_cuda", outcome);
    if (!gpu.cuda || !is_usable(gpu.cuda->versions(&driver, &runtime), outcome)) {
        return false;
    }
    json_set_text(versions, "driver", nvml_driver_version());
    set_version(versions, "cuda_driver", driver);
    set_version(versions, "cuda_runtime", runtime);
    return driver > 0 || fail(outcome, OUTCOME_NO_DEVICE, "no NVIDIA driver is installed");
}

bool gpu_list(Json *request, Json *reply, Outcome *outcome)
{
    (void)request;
    Json *devices = json_add_array(reply, "devices");
    int count = 0;
    if (!load_runtime(reply, outcome) || !is_usable(gpu.cuda->count_devices(&count), outcome)) {
        return false;
    }
    for (int index = 0; index < count; index++) {
        GpuInfo info;
        if (!is_usable(gpu.cuda->describe(index, &info), outcome)) {
            return false;
        }
        char architecture[32];
        snprintf(architecture, sizeof architecture, "sm_%d%d", info.major, info.minor);
        Json *device = json_append_object(devices);
        json_set_text(device, "id", info.uuid);
        json_set_text(device, "kind", "gpu");
        json_set_int(device, "index", index);
        json_set_text(device, "name", info.name);
        json_set_text(device, "architecture", architecture);
        json_set_int(device, "memory", (int64_t)info.memory);
        Json *limits = json_add_object(device, "limits");
        json_set_int(limits, "multiprocessors", info.multiprocessors);
        json_set_int(limits, "warps", info.max_warps);
        json_set_int(limits, "blocks", info.max_blocks);
        json_set_number(device, "processes", nvml_read(info.uuid).processes);
    }
    return true;
}

static bool start_cupti(Outcome *outcome)
{
    gpu.cupti = load_library("libwarptrend-cupti.so", "warptrend_cupti", outcome);
    return gpu.cupti && is_usable(gpu.cupti->start(), outcome);
}

bool gpu_attach(const Json *request, Json *reply, Outcome *outcome)
{
    /* Asked before there is a context, whose memory alone could end someone's training job. */
    const char *uuid = json_text_or(request, "uuid", "");
    const double others = nvml_read(uuid).processes;
    if (others > 0 && !json_flag(request, "allow_busy")) {
        return fail(outcome, OUTCOME_BUSY, "%.0f other %s using the GPU", others,
                    others == 1 ? "process is" : "processes are");
    }
    if (!json_text_is(request, "timer", "events") && !start_cupti(outcome)) {
        return false;
    }
    if (!load_runtime(json_add_object(reply, "environment"), outcome) ||
        !is_usable(gpu.cuda->describe(0, &gpu.info), outcome)) {
        return false;
    }
    if (strcmp(gpu.info.uuid, uuid) != 0) {
        return fail(outcome, OUTCOME_NO_DEVICE, "asked for %s, but CUDA offers %s", uuid,
                    gpu.info.uuid);
    }
    if (!is_usable(gpu.cuda->open(&gpu.stream), outcome) ||
        !is_usable(gpu.cuda->persisting_l2_size(&gpu.persisting_l2_size), outcome)) {
        return false;
    }
    /* Twice its size, because the L2 does not evict strictly by age. */
    gpu.flush_size = 2 * gpu.info.l2_size;
    return json_text_is(request, "cache", "warm") ||
           is_usable(gpu.cuda->allocate(&gpu.flush_memory, gpu.flush_size), outcome);
}

bool gpu_probe(Json *request, Json *reply, Outcome *outcome)
{
    return gpu_attach(request, reply, outcome) &&
           is_usable(gpu.cuda->fill(gpu.flush_memory, 0, gpu.flush_size), outcome) &&
           is_usable(gpu.cuda->synchronize(), outcome);
}
