/* The range profiler. It takes two passes, and its values are settings, not measurements. */
#include <cupti.h>

#if __has_include(<cupti_range_profiler.h>)

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <string.h>

#include "machine.h"

static int passes;
static int object;

#define STAND_IN(function, type, effect)                                                           \
    CUptiResult function(CUpti_##type##_Params *pParams)                                           \
    {                                                                                              \
        require(pParams->structSize == CUpti_##type##_Params_STRUCT_SIZE, "accept that size");     \
        (void)(effect);                                                                            \
        return setting("counters-denied") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;   \
    }

static int evaluate(const CUpti_Profiler_Host_EvaluateToGpuValues_Params *params)
{
    require(passes == 2, "evaluate counters before their passes");
    for (size_t i = 0; i < params->numMetrics; i++) {
        const char *name = params->ppMetricNames[i];
        params->pMetricValues[i] = strstr(name, "sectors_per_request")
                                       ? 4 + (double)setting("extra-sectors")
                                   : strstr(name, "thread_inst") ? 32
                                   : strstr(name, ".sum")        ? 0
                                                                 : 50;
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
STAND_IN(cuptiRangeProfilerSetConfig, RangeProfiler_SetConfig, 0)
STAND_IN(cuptiRangeProfilerStart, RangeProfiler_Start, 0)
STAND_IN(cuptiRangeProfilerPushRange, RangeProfiler_PushRange, 0)
STAND_IN(cuptiRangeProfilerPopRange, RangeProfiler_PopRange, 0)
STAND_IN(cuptiRangeProfilerStop, RangeProfiler_Stop, pParams->isAllPassSubmitted = ++passes == 2)
STAND_IN(cuptiRangeProfilerDecodeData, RangeProfiler_DecodeData, pParams->numOfRangeDropped = 0)

#endif
