/* The worker's GPUs, usually one: finding them, and the buffers of the subject on them. */
#ifndef WARPTREND_HARNESS_GPU_H
#define WARPTREND_HARNESS_GPU_H

#include "harness/cuda_runtime.h"
#include "harness/subject.h"

typedef struct {
    const CudaRuntime *cuda;
    const CuptiCollector *cupti; /* NULL when the timer is CUDA events */
    GpuInfo info;                /* of the first; the others are of its model */
    int count;
    bool are_all_peers;
    struct CUstream_st *streams[WT_MAX_GPUS];
    void *flush_memory[WT_MAX_GPUS];
    size_t flush_size;         /* 0 when the cache is to stay warm */
    size_t persisting_l2_size; /* before any variant ran */
    void *sets[INPUT_SETS];    /* copies of the exchange's */
    double allocation_time;
    double upload_time;
    double readback_time;
} Gpu;

extern Gpu gpu;

/* -> {"devices", "driver", "cuda_driver", "cuda_runtime"}, and under MIG the UUIDs to list "apart",
 * each in a process that sees only it. */
bool gpu_list(Json *request, Json *reply, Outcome *outcome);

/* Sets gpu.cuda, and the versions of the driver and the runtime. */
bool gpu_load_runtime(Json *versions, Outcome *outcome);

/* Takes the GPU "uuid", and after it those that are listed as "others". */
bool gpu_attach(Json *request, Json *reply, Outcome *outcome);

/* Queues the flush of every L2, which is empty if the cache is to stay warm. */
const char *gpu_sweep(void);

/* Attaches, and has the GPU read some memory. */
bool gpu_probe(Json *request, Json *reply, Outcome *outcome);

/* Each turns an error from the runtime into an outcome: no device, or a crash of the variant. */
bool gpu_is_usable(const char *error, Outcome *outcome);
bool gpu_succeeded(const char *error, Outcome *outcome);

bool gpu_allocate(Subject *subject, Outcome *outcome);
void gpu_release(Subject *subject);
bool gpu_stage(Subject *subject, Outcome *outcome);
bool gpu_finish(Outcome *outcome);
bool gpu_forget_records(Outcome *outcome);
bool gpu_holds(const Buffer *buffer, const void *bytes, bool *is_same, Outcome *outcome);

/* Queues a set's values for the inputs and in-out buffers, and poison for the rest. */
bool gpu_load(const Subject *subject, int set, bool outputs_only, Outcome *outcome);
bool gpu_keep_outputs(Subject *subject, Outcome *outcome);

bool gpu_count(Subject *subject, Json *reply, Outcome *outcome);

#endif
