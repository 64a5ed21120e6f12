/* Waits until nobody else is working on a GPU. */
#ifndef WARPTREND_HOST_GPU_WAIT_H
#define WARPTREND_HOST_GPU_WAIT_H

#include "host/worker.h"
#include "host/workspace.h"

/*
 * Repeats a worker's "attach" or "survey" while the answer is "busy", for up to the job's "wait".
 * Answers the last reply; a wait that has run out is "busy". `had_to_wait` may be NULL.
 */
Json *gpu_wait(Workspace *workspace, const Json *gpu, Worker *worker, const char *action,
               Json *request, bool *had_to_wait);

/* The same with a "survey" of the job's own GPU, by a worker that then ends. */
Json *gpu_wait_until_free(Workspace *workspace);

/* After a process of this job's has left the GPU, whose load NVML goes on reporting for a while. */
void gpu_wait_note_own_work(Workspace *workspace);

/* A "survey" that waits only for such an echo to fade: "busy" means that someone else works. */
Json *gpu_wait_out_echo(Workspace *workspace, const Json *gpu, Worker *worker);

/* After a disturbance: load that nothing explains is no longer taken to be this job's own. */
void gpu_wait_suspect_others(Workspace *workspace);

/* One "survey", by a worker of its own. */
Json *gpu_survey(const char *uuid);

#endif
