/*
 * All the devices that this process can send a job to: this machine's, and its executors'. Those
 * are described as in host/devices.h, with their "executor" and no "index".
 */
#ifndef WARPTREND_EXECUTORS_ROSTER_H
#define WARPTREND_EXECUTORS_ROSTER_H

#include "executors/executor.h"

/* For a daemon, once, before the rest. Any other process takes ssh://HOST/DEVICE instead. */
void roster_configure(Json *configured);

/* The configured one at that place, or NULL past the last. */
const Executor *roster_executor(size_t index);

/* {"items", "gpu_problem"}. At first it waits a little for hosts to say what they have. */
Json *roster_list(void);

/* What a host has said that it has, or with NULL why it cannot be reached. */
void roster_note(const Executor *executor, const Json *devices, const char *problem);
bool roster_has_reached(const Executor *executor);

/* As devices_find. It contacts no executor, so only a job finds out that a GPU is not there. */
Json *roster_find(const char *name, GError **error);
bool roster_is_known(const char *id);

/* Of a device from roster_find. NULL if it is this machine's. */
const Executor *roster_executor_of(const char *id);

/* The id of an executor's CPU. */
char *roster_cpu_id(const Executor *executor);

/* What its own machine calls it. */
const char *roster_name_there(const char *id);

/* {id: how many jobs it runs at once}, where that is not one. */
Json *roster_widths(void);

/* Whether a name is of an executor's device, and whether an id is a CPU's. */
bool device_name_is_remote(const char *name);
bool device_id_is_cpu(const char *id);

/* An id as the name of a file, which stays whole in a list of paths. */
char *device_file_name(const char *id);

/* For a schedule or a watch, which also take "gpu" and "all". A GPU that is absent is no mistake.
 */
bool roster_check_wanted(const char *name, GError **error);

#endif
