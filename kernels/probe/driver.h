/* A few questions to the CUDA driver, which is in the process already and no library of ours. */
#ifndef WARPTREND_PROBE_DRIVER_H
#define WARPTREND_PROBE_DRIVER_H

#include <stdbool.h>

/* NULL if the driver is not loaded, or lacks it. */
void *driver_function(const char *name);

/* Before the functions below, which then never wait for the loader's lock: a program may exit from
 * a library's constructor while it holds that. */
void driver_connect(void);

typedef struct {
    unsigned char bytes[16];
    char text[37]; /* without "GPU-" or "MIG-" */
} DriverUuid;

/* Of a visible device. A MIG instance has its own. */
bool driver_uuid(int index, DriverUuid *uuid);

/* Whether this process has the primary context of a visible device, as the runtime makes it. */
bool driver_has_context(int index);

struct CUctx_st;
struct CUevent_st;

/* The calling thread's, or NULL. */
struct CUctx_st *driver_current_context(void);

/* Whether the driver has the two functions below, as those of CUDA 12.5 and later do. */
bool driver_has_context_events(void);

/* The event captures all work of the context so far, or holds back all that is to come, on every
 * stream. Each answers NULL or an error. */
const char *driver_record_context(struct CUctx_st *context, struct CUevent_st *event);
const char *driver_hold_context(struct CUctx_st *context, struct CUevent_st *event);

/* 0 until the driver has started. */
int driver_device_count(void);

#endif
