/* Tells systemd how the daemon is, if systemd started it. */
#ifndef WARPTREND_CLI_SYSTEMD_H
#define WARPTREND_CLI_SYSTEMD_H

#include "base/base.h"

/* Before any thread starts: it takes systemd's variables out of the environment. */
void systemd_start(void);

/* "READY=1" */
void systemd_notify(const char *state);

#endif
