/* The host's devices: {"id", "kind", "index", "name", "architecture", "memory"}. */
#ifndef WARPTREND_HOST_DEVICES_H
#define WARPTREND_HOST_DEVICES_H

#include "base/base.h"

/* Asks a worker now: {"devices", "driver", "cuda_driver", "cuda_runtime", "status", "reason"}. */
Json *devices_probe_gpus(void);

/* {"items": the CPU and then each GPU, "gpu_problem"}. Probes once, and then remembers. */
Json *devices_list(void);

/* By "cpu", an index or a UUID. NULL means the first GPU, or else the CPU. */
Json *devices_find(const char *name, GError **error);

/* Whether the last probe saw it. Unlike devices_find, it starts no other. */
bool devices_is_known(const char *id);

/* NULL if there is none, or if it is a cluster's to hand out. */
Json *devices_first_local_gpu(void);

/* Takes over a command's environment, and has CUDA show it this GPU and no other. */
char **devices_show_only(const Json *gpu, char **environment);

/* The CPU's model and features: what -march=native depends on. */
const char *devices_cpu_identity(void);

/* What is stored with a run about the machine and the device. */
Json *devices_environment(const Json *device);

/* For a schedule or a watch, which also take "gpu" and "all". A GPU that is absent is no mistake.
 */
bool devices_check_wanted(const char *name, GError **error);

typedef enum {
    DEVICES_HERE,
    DEVICES_ON_CLUSTER, /* the CPU, and one GPU that stands for any that Slurm gives */
    DEVICES_ON_CPU_CLUSTER,
    DEVICES_IN_ALLOCATION, /* the first GPU goes by that one's id */
} DevicePlace;

/* Before the first of the others. */
void devices_set_place(DevicePlace place);

/* What CUDA calls it, or "cpu". */
const char *device_uuid(const Json *device);

#endif
