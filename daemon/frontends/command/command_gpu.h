/*
 * A command's use of a GPU. It sees one, and runs on it only under its lock, while nobody else
 * works there. A job that named no device starts on the CPU, and moves to the GPU when one of its
 * commands makes a context: the probe holds that process until the GPU is the job's.
 */
#ifndef WARPTREND_FRONTENDS_COMMAND_COMMAND_GPU_H
#define WARPTREND_FRONTENDS_COMMAND_COMMAND_GPU_H

#include "frontends/command/physical_limits.h"
#include "host/child.h"
#include "host/workspace.h"
#include "model/run.h"

typedef struct CommandGpu CommandGpu;

typedef enum {
    STEP_BUILD, /* holds no device */
    STEP_TEST,  /* may use the GPU, but does not move the job there */
    STEP_RUN,
} CommandStep;

CommandGpu *command_gpu_new(Workspace *workspace, const Json *command, GError **error);
void command_gpu_free(CommandGpu *gpu);

/* Runs a step as child_run does. The time that it waits for the GPU is not part of `seconds`. */
Child *command_gpu_run(CommandGpu *gpu, CommandStep step, const ChildSpec *spec, double seconds,
                       GError **error);

/* Of the last run: its nanoseconds from exec to exit, less the moment of claiming the GPU. */
double command_gpu_wall_time(const CommandGpu *gpu, const Child *child);

/* Of the last run: why its times are not to be trusted, or NULL. */
const char *command_gpu_disturbance(const CommandGpu *gpu);

/* Gives one of its results the clocks and notes, and the status if it was disturbed. */
void command_gpu_describe(const CommandGpu *gpu, Result *result);

/* Of the last run: the version of the GPU's driver, or NULL. */
const char *command_gpu_driver(const CommandGpu *gpu);

/* Whether the machine has GPUs, and the job's device keeps the command from them. */
bool command_gpu_hides_gpus(const CommandGpu *gpu);

/* What its last run had at its disposal. `cpu` stands in for a GPU that it has not used. */
Hardware command_gpu_hardware(const CommandGpu *gpu, const Json *command, const Json *cpu);

/* Whether its results are the CPU's, even if another command has moved the job. */
bool command_gpu_is_unused(const CommandGpu *gpu);

#endif
