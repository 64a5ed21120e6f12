#ifndef WARPTREND_EXECUTORS_EXECUTOR_SSH_H
#define WARPTREND_EXECUTORS_EXECUTOR_SSH_H

#include "executors/executor.h"

/* Of [USER@]HOST[:PORT]. */
bool ssh_check_host(const char *host, GError **error);

/* The command that has sh run a line on the executor's host. */
char **ssh_command(const Executor *executor, const char *line);

#endif
