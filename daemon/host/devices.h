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

/* NULL if there is none. */
Json *devices_first_local_gpu(void);

/* Takes over a command's environment, and has CUDA show it this GPU and no other. */
char **devices_show_only(const Json *gpu, char **environment);

/* The CPU's model and features: what -march=native depends on. */
const char *devices_cpu_identity(void);

/* All that a build may depend on without saying so. */
char *devices_describe_machine(void);

/* What is stored with a run about the machine and the device. */
Json *devices_environment(const Json *device);

/* What CUDA calls it, or "cpu". */
const char *device_uuid(const Json *device);

#endif
