/* The configuration file. docs/daemon.md defines it. */
#ifndef WARPTREND_WORKFLOWS_CONFIG_H
#define WARPTREND_WORKFLOWS_CONFIG_H

#include "base/base.h"

/*
 * Answers {"listen", "schedules": [{"name", "every" in seconds, "devices", "benchmarks",
 * "request": what their jobs share}]}, with absolute paths.
 */
Json *config_load(const char *path, GError **error);

#endif
