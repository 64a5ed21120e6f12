/* Whether a series ran on a CPU or on a GPU, as far as its names tell. */
#ifndef WARPTREND_MODEL_DEVICE_KIND_H
#define WARPTREND_MODEL_DEVICE_KIND_H

typedef enum { DEVICE_UNKNOWN, DEVICE_CPU, DEVICE_GPU, DEVICE_KINDS } DeviceKind;

/* Either may be NULL. */
DeviceKind device_kind_of(const char *device, const char *method);

/* "cpu", "gpu", or NULL if it is unknown. */
const char *device_kind_name(DeviceKind kind);

#endif
