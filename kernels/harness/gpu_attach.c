/* Takes one GPU into use. */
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

static bool start_cupti(Outcome *outcome)
{
    gpu.cupti = load_library("libwarptrend-cupti.so", "warptrend_cupti", outcome);
    return gpu.cupti && gpu_is_usable(gpu.cupti->start(), outcome);
}

static bool open_device(const char *uuid, Outcome *outcome)
{
    if (!gpu_is_usable(gpu.cuda->describe(0, &gpu.info), outcome)) {
        return false;
    }
    if (strcmp(gpu.info.uuid, uuid) != 0) {
        return fail(outcome, OUTCOME_NO_DEVICE, "asked for %s, but CUDA offers %s", uuid,
                    gpu.info.uuid);
    }
    bool is_taken = false;
    const char *error = gpu.cuda->open(&gpu.stream, &is_taken);
    if (is_taken) {
        return fail(outcome, OUTCOME_BUSY, "another process holds the GPU in exclusive mode");
    }
    return gpu_is_usable(error, outcome) &&
           gpu_is_usable(gpu.cuda->persisting_l2_size(&gpu.persisting_l2_size), outcome);
}

static bool make_flush_memory(Outcome *outcome)
{
    /* L2 does not evict strictly by age, and part of the last sweep may still be in it. */
    gpu.flush_size = 3 * gpu.info.l2_size;
    return gpu_is_usable(gpu.cuda->allocate(&gpu.flush_memory, gpu.flush_size), outcome) &&
           gpu_is_usable(gpu.cuda->fill(gpu.flush_memory, 0, gpu.flush_size), outcome);
}

bool gpu_attach(Json *request, Json *reply, Outcome *outcome)
{
    /* After "busy" the request comes again, and CUPTI may have been started by then. */
    const bool needs_cupti = !json_text_is(request, "timer", "events") && !gpu.cupti;
    return conditions_survey(request, reply, outcome) && (!needs_cupti || start_cupti(outcome)) &&
           gpu_load_runtime(json_add_object(reply, "environment"), outcome) &&
           open_device(json_text_or(request, "uuid", ""), outcome) &&
           (json_text_is(request, "cache", "warm") || make_flush_memory(outcome));
}

bool gpu_probe(Json *request, Json *reply, Outcome *outcome)
{
    return gpu_attach(request, reply, outcome) &&
           gpu_is_usable(gpu.cuda->sweep(gpu.flush_memory, gpu.flush_size), outcome) &&
           gpu_is_usable(gpu.cuda->synchronize(), outcome);
}
