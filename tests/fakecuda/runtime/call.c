#include "call.h"

#include <cuda_profiler_api.h>
#include <cupti_driver_cbid.h>
#include <pthread.h>

#include "devices.h"
#include "machine.h"

static pthread_mutex_t runtime_lock = PTHREAD_MUTEX_INITIALIZER;
static struct api_call call;
static cudaError_t sticky;
static _Thread_local cudaError_t last_error;
static const struct observer *_Atomic installed_observer;

void simulated_observe(const struct observer *observer)
{
    installed_observer = observer;
}

const struct observer *current_observer(void)
{
    return installed_observer;
}

cudaError_t context_error(void)
{
    return sticky != cudaSuccess ? sticky : devices_error();
}

void context_kill(cudaError_t sticky_error)
{
    sticky = sticky_error;
}

uint32_t call_correlation(void)
{
    return call.correlation;
}

bool call_begin(bool is_driver, uint32_t callback_id, const char *name)
{
    /* Outside the lock, because an injected library starts here. */
    const bool has_device = devices_error() == cudaSuccess;

    require(pthread_mutex_lock(&runtime_lock) == 0, "lock the runtime");
    call = (struct api_call){
        .is_driver = is_driver,
        .callback_id = callback_id,
        .name = name,
        .correlation = call.correlation + 1,
        .start = realtime_ns(),
    };
    if (has_device) {
        context_open();
    }
    return context_error() == cudaSuccess;
}

/* Some launches also report the driver call beneath them, under the same correlation id. */
static void report_call(const struct observer *observer)
{
    const bool is_launch =
        !call.is_driver && call.callback_id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000;
    if (is_launch && call.correlation % 3 == 0) {
        struct api_call nested = call;
        nested.is_driver = true;
        nested.name = "cuLaunchKernel";
        nested.callback_id = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel;
        observer->called(&nested);
    }
    observer->called(&call);
}

cudaError_t call_end(cudaError_t result)
{
    call.result = result;
    call.end = realtime_ns();
    if (current_observer() && current_observer()->called) {
        report_call(current_observer());
    }
    if (result != cudaSuccess && result != cudaErrorNotReady && !call.is_driver) {
        last_error = result;
    }
    require(pthread_mutex_unlock(&runtime_lock) == 0, "unlock the runtime");
    return result;
}

cudaError_t cudaProfilerStart(void)
{
    return RUNTIME_CALL(cudaProfilerStart_v4000, cudaSuccess);
}

cudaError_t cudaProfilerStop(void)
{
    return RUNTIME_CALL(cudaProfilerStop_v4000, cudaSuccess);
}

cudaError_t cudaPeekAtLastError(void)
{
    return sticky != cudaSuccess ? sticky : last_error;
}

cudaError_t cudaGetLastError(void)
{
    const cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

struct error_text {
    cudaError_t error;
    const char *name;
    const char *description;
};

#define ERROR_TEXT(error, description)                                                             \
    {                                                                                              \
        error, #error, description                                                                 \
    }

static const struct error_text *error_text(cudaError_t error)
{
    static const struct error_text texts[] = {
        ERROR_TEXT(cudaSuccess, "no error"),
        ERROR_TEXT(cudaErrorInvalidValue, "invalid argument"),
        ERROR_TEXT(cudaErrorMemoryAllocation, "out of memory"),
        ERROR_TEXT(cudaErrorInvalidConfiguration, "invalid configuration argument"),
        ERROR_TEXT(cudaErrorInvalidDeviceFunction, "invalid device function"),
        ERROR_TEXT(cudaErrorDevicesUnavailable,
                   "CUDA-capable device(s) is/are busy or unavailable"),
        ERROR_TEXT(cudaErrorNoDevice, "no CUDA-capable device is detected"),
        ERROR_TEXT(cudaErrorInvalidDevice, "invalid device ordinal"),
        ERROR_TEXT(cudaErrorInvalidResourceHandle, "invalid resource handle"),
        ERROR_TEXT(cudaErrorIllegalState, "the operation cannot be performed in the present state"),
        ERROR_TEXT(cudaErrorNotReady, "device not ready"),
        ERROR_TEXT(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
        ERROR_TEXT(cudaErrorPeerAccessAlreadyEnabled, "peer access is already enabled"),
        ERROR_TEXT(cudaErrorLaunchFailure, "unspecified launch failure"),
        ERROR_TEXT(cudaErrorNotSupported, "operation not supported"),
        ERROR_TEXT(cudaErrorStreamCaptureUnsupported,
                   "operation not permitted when stream is capturing"),
        ERROR_TEXT(cudaErrorUnknown, "unknown error"),
    };
    const struct error_text *text = texts;
    while (text->error != error && text->error != cudaErrorUnknown) {
        text++;
    }
    return text;
}

const char *cudaGetErrorName(cudaError_t error)
{
    return error_text(error)->name;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error_text(error)->description;
}
