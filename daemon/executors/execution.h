/* Measures wherever a job's device is. All else that the job does stays in this process. */
#ifndef WARPTREND_EXECUTORS_EXECUTION_H
#define WARPTREND_EXECUTORS_EXECUTION_H

#include "executors/executor.h"
#include "host/workspace.h"
#include "model/measure_report.h"

/* As measure/measure.h has it. A lost connection or allocation costs only this one measurement,
 * which is made again. */
MeasureReport *execute(Workspace *workspace, const MeasureRequest *request, GError **error);

/* The CPU of the machine that has the workspace's device. */
Json *execution_cpu(const Workspace *workspace);

/* A job's hold on an executor, for its workspace. It asks for nothing until something is measured.
 */
typedef struct Remote Remote;

typedef struct {
    const Executor *executor;
    const char *site; /* as in allocation_name */
    int64_t job;
    bool is_resumed;   /* so that it may have an allocation already */
    bool must_confine; /* because the job was taken on the strength of that */
} RemoteSpec;

Remote *remote_new(const Workspace *workspace, const RemoteSpec *spec);

/* Unless this is called, the allocation is left for the next daemon. */
bool remote_release(Remote *remote, GError **error);

void remote_free(Remote *remote);

#endif
