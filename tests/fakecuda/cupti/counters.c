/* The range profiler. It takes two passes, and its values are settings, not measurements. */
#include <cupti.h>

#if __has_include(<cupti_range_profiler.h>)

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <string.h>

#include "machine.h"
#include "observer.h"

#define MAX_KERNELS 64

static double durations[MAX_KERNELS];
static size_t kernel_count;
static int passes;
static int object;

#define STAND_IN(function, type, effect)                                                           \
    CUptiResult function(CUpti_##type##_Params *pParams)                                           \
    {                                                                                              \
        require(pParams->structSize == CUpti_##type##_Params_STRUCT_SIZE, "accept that size");     \
        (void)(effect);                                                                            \
        return setting("counters-denied") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;   \
    }

static void on_finished(const struct work_facts *work)
{
    if (work->kind == WORK_KERNEL && kernel_count < MAX_KERNELS) {
        durations[kernel_count++] = (double)(work->end - work->start);
    }
}

/* Each pass must launch the same kernels, so the last one's are kept. */
static int start_pass(void)
{
    static const struct observer observer = {.finished = on_finished};
    kernel_count = 0;
    simulated_observe(&observer);
    return 0;
}

static int stop_pass(void)
{
    simulated_observe(NULL);
    return ++passes == 2;
}

/* The first kernel of a call keeps DRAM 80% busy, and the others 40%. */
static double value_of(const char *name, size_t kernel)
{
    const struct {
        const char *part;
        double value;
    } values[] = {
        {"dram__throughput", kernel == 0 ? 80 : 40},
        {"gpu__time_duration", durations[kernel]},
        {"sectors_per_request", 4 + (double)setting("extra-sectors")},
        {"thread_inst", 32},
        {"mem_shared", 0},
    };
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        if (strstr(name, values[i].part)) {
            return values[i].value;
        }
    }
    return 50;
}

static int evaluate(const CUpti_Profiler_Host_EvaluateToGpuValues_Params *params)
{
    require(passes == 2, "evaluate counters before their passes");
    require(params->rangeIndex < kernel_count, "evaluate a kernel that did not run");
    for (size_t i = 0; i < params->numMetrics; i++) {
        params->pMetricValues[i] = value_of(params->ppMetricNames[i], params->rangeIndex);
    }
    return 0;
}

STAND_IN(cuptiProfilerInitialize, Profiler_Initialize, 0)
STAND_IN(cuptiDeviceGetChipName, Device_GetChipName, pParams->pChipName = "GH100")
STAND_IN(cuptiProfilerGetCounterAvailability, Profiler_GetCounterAvailability,
         pParams->counterAvailabilityImageSize = 8)
STAND_IN(cuptiProfilerHostInitialize, Profiler_Host_Initialize,
         pParams->pHostObject = (void *)&object)
STAND_IN(cuptiProfilerHostDeinitialize, Profiler_Host_Deinitialize, 0)
STAND_IN(cuptiProfilerHostConfigAddMetrics, Profiler_Host_ConfigAddMetrics, 0)
STAND_IN(cuptiProfilerHostGetConfigImageSize, Profiler_Host_GetConfigImageSize,
         pParams->configImageSize = 8)
STAND_IN(cuptiProfilerHostGetConfigImage, Profiler_Host_GetConfigImage,
         memset(pParams->pConfigImage, 1, 8))
STAND_IN(cuptiProfilerHostEvaluateToGpuValues, Profiler_Host_EvaluateToGpuValues, evaluate(pParams))
STAND_IN(cuptiRangeProfilerEnable, RangeProfiler_Enable,
         pParams->pRangeProfilerObject = (void *)&object)
STAND_IN(cuptiRangeProfilerDisable, RangeProfiler_Disable, passes = 0)
STAND_IN(cuptiRangeProfilerGetCounterDataSize, RangeProfiler_GetCounterDataSize,
         pParams->counterDataSize = 8)
STAND_IN(cuptiRangeProfilerCounterDataImageInitialize, RangeProfiler_CounterDataImage_Initialize,
         memset(pParams->pCounterData, 1, 8))
STAND_IN(cuptiRangeProfilerSetConfig, RangeProfiler_SetConfig,
         require(pParams->range == CUPTI_AutoRange, "count anything but single kernels"))
STAND_IN(cuptiRangeProfilerStart, RangeProfiler_Start, start_pass())
STAND_IN(cuptiRangeProfilerGetCounterDataInfo, RangeProfiler_GetCounterDataInfo,
         pParams->numTotalRanges = kernel_count)
STAND_IN(cuptiRangeProfilerStop, RangeProfiler_Stop, pParams->isAllPassSubmitted = stop_pass())
STAND_IN(cuptiRangeProfilerDecodeData, RangeProfiler_DecodeData, pParams->numOfRangeDropped = 0)

#endif
