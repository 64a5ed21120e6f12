/* The pod that a Kubernetes executor asks for. */
#ifndef WARPTREND_EXECUTORS_POD_MANIFEST_H
#define WARPTREND_EXECUTORS_POD_MANIFEST_H

#include "executors/executor.h"

/* Its value is the allocation's name. The pod's own name is new each time, because a pod on a lost
 * node keeps its name until the node comes back. */
#define ALLOCATION_LABEL "warptrend/allocation"

#define POD_CONTAINER "warptrend"

/* What a GPU job asks for one of. NULL if the executor offers no GPU. */
const char *pod_gpu_resource(const Executor *executor);

Json *pod_manifest(const Allocation *allocation, GError **error);

#endif
