#include "probe/driver.h"

#include <dlfcn.h>
#include <stdio.h>

/* As cuda.h has them; the probe is also built where there is no toolkit. */
enum { DRIVER_SUCCESS = 0 };
typedef int DriverDevice;

static struct {
    int (*count)(int *count);
    int (*get)(DriverDevice *device, int index);
    int (*uuid)(unsigned char *bytes, DriverDevice device);
    int (*context_state)(DriverDevice device, unsigned *flags, int *is_active);
    int (*current_context)(struct CUctx_st **context);
    int (*record_context)(struct CUctx_st *context, struct CUevent_st *event);
    int (*hold_context)(struct CUctx_st *context, struct CUevent_st *event);
} driver;

void *driver_function(const char *name)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return library ? dlsym(library, name) : NULL;
}

void driver_connect(void)
{
    if (!driver.get) {
        driver.count = driver_function("cuDeviceGetCount");
        driver.get = driver_function("cuDeviceGet");
        driver.uuid = driver_function("cuDeviceGetUuid_v2");
        driver.context_state = driver_function("cuDevicePrimaryCtxGetState");
        driver.current_context = driver_function("cuCtxGetCurrent");
        driver.record_context = driver_function("cuCtxRecordEvent");
        driver.hold_context = driver_function("cuCtxWaitEvent");
    }
}

static bool find_device(int index, DriverDevice *device)
{
    return driver.get && driver.get(device, index) == DRIVER_SUCCESS;
}

bool driver_uuid(int index, DriverUuid *uuid)
{
    DriverDevice device;
    if (!driver.uuid || !find_device(index, &device) ||
        driver.uuid(uuid->bytes, device) != DRIVER_SUCCESS) {
        return false;
    }
    char *end = uuid->text;
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        const bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        end += snprintf(end, starts_group ? sizeof "-00" : sizeof "00", "%s%02x",
                        starts_group ? "-" : "", uuid->bytes[i]);
    }
    return true;
}

bool driver_has_context(int index)
{
    DriverDevice device;
    unsigned flags = 0;
    int is_active = 0;
    return driver.context_state && find_device(index, &device) &&
           driver.context_state(device, &flags, &is_active) == DRIVER_SUCCESS && is_active;
}

struct CUctx_st *driver_current_context(void)
{
    struct CUctx_st *context = NULL;
    const bool answers =
        driver.current_context && driver.current_context(&context) == DRIVER_SUCCESS;
    return answers ? context : NULL;
}

bool driver_has_context_events(void)
{
    return driver.current_context && driver.record_context && driver.hold_context;
}

static const char *describe(const char *call, int result)
{
    static char message[64];
    snprintf(message, sizeof message, "%s failed with error %d", call, result);
    return result == DRIVER_SUCCESS ? NULL : message;
}

const char *driver_record_context(struct CUctx_st *context, struct CUevent_st *event)
{
    return describe("cuCtxRecordEvent", driver.record_context(context, event));
}

const char *driver_hold_context(struct CUctx_st *context, struct CUevent_st *event)
{
    return describe("cuCtxWaitEvent", driver.hold_context(context, event));
}

int driver_device_count(void)
{
    int count = 0;
    return driver.count && driver.count(&count) == DRIVER_SUCCESS ? count : 0;
}
