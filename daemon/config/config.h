/* The configuration file. docs/daemon.md and docs/channels.md define it. */
#ifndef WARPTREND_CONFIG_CONFIG_H
#define WARPTREND_CONFIG_CONFIG_H

#include "forges/forge.h"

/*
 * Answers, with absolute paths:
 *   "listen", "public_url", "digest" in minutes since midnight: each null unless it is given;
 *   "schedules": [{"name", "every" in seconds, "devices", "benchmarks", "request": what their jobs
 *   share}];
 *   "site": what is read only at the start: "reads", "hosts", "files", "run_as", "tls",
 *   "retention", and "executors", as executors/roster.h takes them;
 *   "private_paths": this file, those with secrets that it names, and "files";
 *   "watches": their definitions;
 *   "pull_requests": for each watch that has them, its "watch", "project", "every" in seconds,
 *   "public_url", and what config_open_forge reads;
 *   "channels": as notify/channel.h has them.
 * The last two hold secrets: never print or store them.
 * An error names the line.
 */
Json *config_load(const char *path, GError **error);

Forge *config_open_forge(const Json *pull_requests, GCancellable *cancellable, GError **error);

#endif
