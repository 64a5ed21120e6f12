#include "probe/driver.h"

#include <dlfcn.h>
#include <stdio.h>

/* As cuda.h has them; the probe is also built where there is no toolkit. */
enum { DRIVER_SUCCESS = 0 };
typedef int DriverDevice;

void *driver_function(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return driver ? dlsym(driver, name) : NULL;
}

static bool find_device(int index, DriverDevice *device)
{
    int (*get)(DriverDevice *, int) = driver_function("cuDeviceGet");
    return get && get(device, index) == DRIVER_SUCCESS;
}

bool driver_uuid(int index, DriverUuid *uuid)
{
    int (*get)(unsigned char *, DriverDevice) = driver_function("cuDeviceGetUuid_v2");
    DriverDevice device;
    if (!get || !find_device(index, &device) || get(uuid->bytes, device) != DRIVER_SUCCESS) {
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
    int (*get)(DriverDevice, unsigned *, int *) = driver_function("cuDevicePrimaryCtxGetState");
    DriverDevice device;
    unsigned flags = 0;
    int is_active = 0;
    return get && find_device(index, &device) &&
           get(device, &flags, &is_active) == DRIVER_SUCCESS && is_active;
}

int driver_device_count(void)
{
    int (*get)(int *) = driver_function("cuDeviceGetCount");
    int count = 0;
    return get && get(&count) == DRIVER_SUCCESS ? count : 0;
}
