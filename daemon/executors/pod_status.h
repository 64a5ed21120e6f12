/* What a pod's status means for its job. */
#ifndef WARPTREND_EXECUTORS_POD_STATUS_H
#define WARPTREND_EXECUTORS_POD_STATUS_H

#include "executors/executor.h"

bool pod_is_being_deleted(const Json *pod);

/* Sets the allocation's state and reason. `now` is the time of day. */
void pod_read_status(const Json *pod, int64_t now, Allocation *allocation);

#endif
