/* Takes GPUs into use. */
#include "harness/conditions.h"
#include "harness/gpu.h"
#include "harness/nvml.h"

#include <stdio.h>

Gpu gpu;

bool gpu_is_usable(const char *error, Outcome *outcome)
{
    return !error || fail(outcome, OUTCOME_NO_DEVICE, "%s", error);
}

static void set_version(Json *object, const char *key, int version)
{
    char text[32];
    snprintf(text, sizeof text, "%d.%d", version / 1000, version % 1000 / 10);
    json_set_text(object, key, version > 0 ? text : NULL);
}

bool gpu_load_runtime(Json *versions, Outcome *outcome)
{
    int driver = 0;
    int runtime = 0;
    gpu.cuda = load_library("libwarptrend-cuda.so", "warptrend_cuda", outcome);
    if (!gpu.cuda || !gpu_is_usable(gpu.cuda->versions(&driver, &runtime), outcome)) {
        return false;
    }
    json_set_text(versions, "driver", nvml_driver_version());
    set_version(versions, "cuda_driver", driver);
    set_version(versions, "cuda_runtime", runtime);
    return driver > 0 || fail(outcome, OUTCOME_NO_DEVICE, "no NVIDIA driver is installed");
}

static bool start_cupti(bool has_others, Outcome *outcome)
{
    gpu.cupti = load_library("libwarptrend-cupti.so", "warptrend_cupti", outcome);
    return gpu.cupti && gpu_is_usable(gpu.cupti->start(), outcome) &&
           (!has_others || gpu_is_usable(gpu.cupti->follow_peer_copies(), outcome));
}

static bool make_flush_memory(int index, Outcome *outcome)
{
    /* L2 does not evict strictly by age, and part of the last sweep may still be in it. */
    gpu.flush_size = 3 * gpu.info.l2_size;
    void **memory = &gpu.flush_memory[index];
    return gpu_is_usable(gpu.cuda->allocate(index, memory, gpu.flush_size), outcome) &&
           gpu_is_usable(gpu.cuda->fill(index, *memory, 0, gpu.flush_size), outcome);
}

static bool open_next(const char *uuid, bool is_cold, Outcome *outcome)
{
    const int index = gpu.count;
    GpuInfo info;
    if (!gpu_is_usable(gpu.cuda->describe(index, &info), outcome)) {
        return false;
    }
    if (strcmp(info.uuid, uuid) != 0) {
        return fail(outcome, OUTCOME_NO_DEVICE, "asked for %s, but CUDA offers %s", uuid,
                    info.uuid);
    }
    gpu.info = index == 0 ? info : gpu.info;
    bool is_taken = false;
    const char *error = gpu.cuda->open(&gpu.streams[index], &is_taken);
    if (is_taken) {
        return fail(outcome, OUTCOME_BUSY, "another process holds the GPU in exclusive mode");
    }
    gpu.count += !error;
    return gpu_is_usable(error, outcome) && (!is_cold || make_flush_memory(index, outcome));
}

/* The first GPU is in order, so what goes wrong here only skips the variants that need more. */
static bool open_others(const Json *uuids, bool is_cold, Outcome *outcome)
{
    if (!gpu.cupti && !gpu.cuda->can_record_several()) {
        return fail(outcome, OUTCOME_SKIPPED,
                    "with a driver older than CUDA 12.5, the events timer can use only one");
    }
    JSON_EACH (item, uuids) {
        const char *uuid = json_object_get_string(item);
        Outcome own = {0};
        if (!open_next(uuid, is_cold, &own)) {
            return fail(outcome, OUTCOME_SKIPPED, "%s: %s", uuid, own.reason);
        }
    }
    return gpu_is_usable(gpu.cuda->connect(&gpu.are_all_peers), outcome);
}

bool gpu_attach(Json *request, Json *reply, Outcome *outcome)
{
    /* After "busy" the request comes again, and CUPTI may have been started by then. */
    const bool needs_cupti = !json_text_is(request, "timer", "events") && !gpu.cupti;
    const bool is_cold = !json_text_is(request, "cache", "warm");
    const Json *others = json_get(request, "others");
    const bool has_others = json_length(others) > 0;
    return conditions_survey(request, reply, outcome) &&
           (!needs_cupti || start_cupti(has_others, outcome)) &&
           gpu_load_runtime(json_add_object(reply, "environment"), outcome) &&
           open_next(json_text_or(request, "uuid", ""), is_cold, outcome) &&
           (!has_others || open_others(others, is_cold, outcome)) &&
           gpu_is_usable(gpu.cuda->persisting_l2_size(&gpu.persisting_l2_size), outcome);
}

const char *gpu_sweep(void)
{
    const char *error = NULL;
    for (int i = 0; !error && i < gpu.count; i++) {
        error = gpu.cuda->sweep(i, gpu.flush_memory[i], gpu.flush_size);
    }
    return error;
}

bool gpu_probe(Json *request, Json *reply, Outcome *outcome)
{
    return gpu_attach(request, reply, outcome) && gpu_is_usable(gpu_sweep(), outcome) &&
           gpu_is_usable(gpu.cuda->synchronize(), outcome);
}
