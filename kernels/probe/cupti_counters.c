#include "probe/cupti_counters.h"

#include "probe/driver.h"

#if __has_include(<cupti_range_profiler.h>)

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_PASSES = 64, MAX_KERNELS = 512 };

typedef enum {
    L2_HIT_RATE,
    L2_SECTORS,
    DRAM_THROUGHPUT,
    DURATION,
    OCCUPANCY,
    ACTIVE_CYCLES,
    SECTORS_PER_LOAD,
    LOADS,
    ACTIVE_THREADS,
    INSTRUCTIONS,
    CONFLICTS,
    WAVEFRONTS,
    METRICS
} Metric;

/* All are the hardware's own. Those that need the code patched would change what they measure. */
static const char *metrics[METRICS] = {
    [L2_HIT_RATE] = "lts__t_sector_hit_rate.pct",
    [L2_SECTORS] = "lts__t_sectors.sum",
    [DRAM_THROUGHPUT] = "dram__throughput.avg.pct_of_peak_sustained_elapsed",
    [DURATION] = "gpu__time_duration.sum",
    [OCCUPANCY] = "sm__warps_active.avg.pct_of_peak_sustained_active",
    [ACTIVE_CYCLES] = "sm__cycles_active.sum",
    [SECTORS_PER_LOAD] = "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio",
    [LOADS] = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    [ACTIVE_THREADS] = "smsp__thread_inst_executed_per_inst_executed.ratio",
    [INSTRUCTIONS] = "smsp__inst_executed.sum",
    [CONFLICTS] = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    [WAVEFRONTS] = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
};

typedef struct {
    const char *error;
    CUcontext context;
    uint8_t *availability;
    CUpti_Profiler_Host_Object *host;
    uint8_t *config;
    size_t config_size;
    CUpti_RangeProfiler_Object *profiler;
    uint8_t *data;
    size_t data_size;
} Session;

static bool check(Session *session, const char *call, CUptiResult result)
{
    static char message[256];
    if (result == CUPTI_SUCCESS || session->error) {
        return !session->error;
    }
    const char *advice = "";
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
        advice =
            ": counters are not permitted; run with CAP_SYS_ADMIN, or load the nvidia module with "
            "NVreg_RestrictProfilingToAdminUsers=0";
    } else if (result == CUPTI_ERROR_HARDWARE_BUSY) {
        advice = ": another tool holds the counters; `dcgmi profile --pause` frees DCGM's";
    }
    snprintf(message, sizeof message, "%s failed with %d%s", call, (int)result, advice);
    session->error = message;
    return false;
}

#define PARAMS(type, name, ...)                                                                    \
    CUpti_##type##_Params name = {.structSize = CUpti_##type##_Params_STRUCT_SIZE, __VA_ARGS__}
#define CALL(function, params) (!session->error && check(session, #function, function(&(params))))

static uint8_t *allocate_image(Session *session, size_t size)
{
    uint8_t *image = session->error ? NULL : calloc(size + 1, 1);
    check(session, "calloc", image ? CUPTI_SUCCESS : CUPTI_ERROR_OUT_OF_MEMORY);
    return image;
}

static bool configure(Session *session, const char *chip)
{
    PARAMS(Profiler_Host_Initialize, host, .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
           .pChipName = chip, .pCounterAvailabilityImage = session->availability);
    session->host = CALL(cuptiProfilerHostInitialize, host) ? host.pHostObject : NULL;
    PARAMS(Profiler_Host_ConfigAddMetrics, add, .pHostObject = session->host,
           .ppMetricNames = metrics, .numMetrics = METRICS);
    PARAMS(Profiler_Host_GetConfigImageSize, size, .pHostObject = session->host);
    if (!CALL(cuptiProfilerHostConfigAddMetrics, add) ||
        !CALL(cuptiProfilerHostGetConfigImageSize, size)) {
        return false;
    }
    session->config_size = size.configImageSize;
    session->config = allocate_image(session, session->config_size);
    PARAMS(Profiler_Host_GetConfigImage, image, .pHostObject = session->host,
           .configImageSize = session->config_size, .pConfigImage = session->config);
    return CALL(cuptiProfilerHostGetConfigImage, image);
}

static CUcontext current_context(void)
{
    CUcontext context = NULL;
    CUresult (*get)(CUcontext *) = driver_function("cuCtxGetCurrent");
    return get && get(&context) == CUDA_SUCCESS ? context : NULL;
}

static bool prepare(Session *session)
{
    session->context = current_context();
    PARAMS(Profiler_Initialize, start, .pPriv = NULL);
    PARAMS(Device_GetChipName, chip, .deviceIndex = 0);
    PARAMS(Profiler_GetCounterAvailability, available, .ctx = session->context);
    if (!CALL(cuptiProfilerInitialize, start) || !CALL(cuptiDeviceGetChipName, chip) ||
        !CALL(cuptiProfilerGetCounterAvailability, available)) {
        return false;
    }
    session->availability = allocate_image(session, available.counterAvailabilityImageSize);
    available.pCounterAvailabilityImage = session->availability;
    PARAMS(RangeProfiler_Enable, enable, .ctx = session->context);
    if (!CALL(cuptiProfilerGetCounterAvailability, available) ||
        !configure(session, chip.pChipName) || !CALL(cuptiRangeProfilerEnable, enable)) {
        return false;
    }
    session->profiler = enable.pRangeProfilerObject;
    PARAMS(RangeProfiler_GetCounterDataSize, size, .pRangeProfilerObject = session->profiler,
           .pMetricNames = metrics, .numMetrics = METRICS, .maxNumOfRanges = MAX_KERNELS,
           .maxNumRangeTreeNodes = MAX_KERNELS);
    session->data_size =
        CALL(cuptiRangeProfilerGetCounterDataSize, size) ? size.counterDataSize : 0;
    session->data = allocate_image(session, session->data_size);
    PARAMS(RangeProfiler_CounterDataImage_Initialize, image,
           .pRangeProfilerObject = session->profiler, .counterDataSize = session->data_size,
           .pCounterData = session->data);
    /* A range for each kernel, as in ncu. One around the call would hold the idle time too. */
    PARAMS(RangeProfiler_SetConfig, config, .pRangeProfilerObject = session->profiler,
           .configSize = session->config_size, .pConfig = session->config,
           .counterDataImageSize = session->data_size, .pCounterDataImage = session->data,
           .range = CUPTI_AutoRange, .replayMode = CUPTI_UserReplay,
           .maxRangesPerPass = MAX_KERNELS, .numNestingLevels = 1, .minNestingLevel = 1,
           .targetNestingLevel = 1);
    return CALL(cuptiRangeProfilerCounterDataImageInitialize, image) &&
           CALL(cuptiRangeProfilerSetConfig, config);
}

static bool run_passes(Session *session, const ProbeReplay *replay)
{
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        PARAMS(RangeProfiler_Start, start, .pRangeProfilerObject = session->profiler);
        PARAMS(RangeProfiler_Stop, stop, .pRangeProfilerObject = session->profiler);
        if (!replay->reset(replay->context) || !CALL(cuptiRangeProfilerStart, start) ||
            !replay->call(replay->context) || !CALL(cuptiRangeProfilerStop, stop)) {
            break;
        }
        if (stop.isAllPassSubmitted) {
            return true;
        }
    }
    session->error = session->error ? session->error : "the passes did not complete";
    return false;
}

typedef double KernelValues[METRICS];

/* Each kernel's ratio counts by its own denominator, which gives the ratio of the whole call. */
static double weigh(KernelValues *kernels, size_t count, Metric ratio, Metric denominator)
{
    double weighted = 0;
    double weights = 0;
    for (size_t i = 0; i < count; i++) {
        if (kernels[i][denominator] != 0) {
            weighted += kernels[i][ratio] * kernels[i][denominator];
            weights += kernels[i][denominator];
        }
    }
    return weights > 0 ? weighted / weights : NAN;
}

static double sum(KernelValues *kernels, size_t count, Metric metric)
{
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += kernels[i][metric];
    }
    return total;
}

static size_t count_kernels(Session *session)
{
    PARAMS(RangeProfiler_DecodeData, decode, .pRangeProfilerObject = session->profiler);
    PARAMS(RangeProfiler_GetCounterDataInfo, info, .pCounterDataImage = session->data,
           .counterDataImageSize = session->data_size);
    if (!CALL(cuptiRangeProfilerDecodeData, decode) ||
        !CALL(cuptiRangeProfilerGetCounterDataInfo, info)) {
        return 0;
    }
    if (decode.numOfRangeDropped > 0 || info.numTotalRanges > MAX_KERNELS) {
        session->error = "one call launches more kernels than can be counted";
    } else if (info.numTotalRanges == 0) {
        session->error = "CUPTI counted no kernel in the call";
    }
    return session->error ? 0 : info.numTotalRanges;
}

static void evaluate(Session *session, ProbeCounters *counters)
{
    static KernelValues kernels[MAX_KERNELS];
    const size_t count = count_kernels(session);
    for (size_t i = 0; i < count; i++) {
        PARAMS(Profiler_Host_EvaluateToGpuValues, read, .pHostObject = session->host,
               .pCounterDataImage = session->data, .counterDataImageSize = session->data_size,
               .rangeIndex = i, .ppMetricNames = metrics, .numMetrics = METRICS,
               .pMetricValues = kernels[i]);
        if (!CALL(cuptiProfilerHostEvaluateToGpuValues, read)) {
            return;
        }
    }
    *counters = (ProbeCounters){
        .l2_hit_rate = weigh(kernels, count, L2_HIT_RATE, L2_SECTORS) / 100,
        .dram_throughput = weigh(kernels, count, DRAM_THROUGHPUT, DURATION) / 100,
        .achieved_occupancy = weigh(kernels, count, OCCUPANCY, ACTIVE_CYCLES) / 100,
        .sectors_per_load = weigh(kernels, count, SECTORS_PER_LOAD, LOADS),
        .active_threads = weigh(kernels, count, ACTIVE_THREADS, INSTRUCTIONS),
        .bank_conflicts = sum(kernels, count, CONFLICTS) / sum(kernels, count, WAVEFRONTS),
    };
}

static const char *finish(Session *session)
{
    PARAMS(RangeProfiler_Disable, disable, .pRangeProfilerObject = session->profiler);
    PARAMS(Profiler_Host_Deinitialize, host, .pHostObject = session->host);
    if (session->profiler) {
        check(session, "cuptiRangeProfilerDisable", cuptiRangeProfilerDisable(&disable));
    }
    if (session->host) {
        check(session, "cuptiProfilerHostDeinitialize", cuptiProfilerHostDeinitialize(&host));
    }
    free(session->availability);
    free(session->config);
    free(session->data);
    return session->error;
}

const char *cupti_count(const ProbeReplay *replay, ProbeCounters *counters)
{
    Session session = {0};
    if (prepare(&session) && run_passes(&session, replay)) {
        evaluate(&session, counters);
    }
    return finish(&session);
}

const char *cupti_check_metrics(const char *chip)
{
    Session session = {0};
    configure(&session, chip);
    return finish(&session);
}

#else

const char *cupti_check_metrics(const char *chip)
{
    (void)chip;
    return "counters need the CUPTI of CUDA 12.6 or later";
}

const char *cupti_count(const ProbeReplay *replay, ProbeCounters *counters)
{
    (void)replay;
    (void)counters;
    return cupti_check_metrics(NULL);
}

#endif
