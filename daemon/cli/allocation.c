#include "cli/command.h"
#include "executors/executor.h"
#include "service/kinds.h"

static bool run(Invocation *invocation, GError **error)
{
    return execute_in_allocation(invocation_argument(invocation, 0), job_kinds, error);
}

const Command allocation_command = {
    .name = "allocation",
    .arguments = "DIRECTORY",
    .summary = "Run one of the daemon's jobs inside Slurm; the daemon's batch script calls this",
    .examples = "  warptrend allocation /shared/warptrend/slurm/7/1",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
