#include "harness/conditions.h"

#include "harness/gpu_reading.h"
#include "harness/profile.h"
#include "warptrend.h"

#include <math.h>
#include <stdio.h>

/* How long a tenant must have been idle. A training job pauses between its steps. */
static const double idle_seconds = 5;

/* Just over NVML's longest sampling period. Under MPS, our own last work is the server's. */
static const double idle_seconds_after_own_work = 1.2;

static const double tolerated_share = 0.1;

typedef struct {
    char uuid[NVML_UUID_SIZE];
    GpuReading before;
    GpuReading latest;
    bool was_busy;
    /* Since conditions_begin: */
    unsigned long long last_reasons;
    const char *throttling;
    bool had_foreign_work;
} Followed;

static Followed gpus[WT_MAX_GPUS];
static size_t gpu_count;

/* On all of them together. */
static struct Seen {
    uint64_t began;
    double min_sm_mhz;
    double max_sm_mhz;
    double total_sm_mhz;
    size_t clock_readings;
    double memory_mhz;
    bool was_power_capped;
    bool had_opaque_tenants;
} seen;

void conditions_begin(void)
{
    seen = (struct Seen){
        .began = monotonic_ns(),
        .min_sm_mhz = NAN,
        .max_sm_mhz = NAN,
        .memory_mhz = NAN,
    };
    for (size_t i = 0; i < gpu_count; i++) {
        gpus[i].last_reasons = 0;
        gpus[i].throttling = NULL;
        gpus[i].had_foreign_work = gpus[i].was_busy;
    }
}

static void survey_next(const char *uuid, const Json *request, Outcome *outcome)
{
    const bool follows_own_work = json_flag(request, "follows_own_work");
    Followed *gpu = &gpus[gpu_count++];
    snprintf(gpu->uuid, sizeof gpu->uuid, "%s", uuid);
    nvml_read(uuid, follows_own_work ? idle_seconds_after_own_work : idle_seconds, &gpu->before);
    Outcome own = {0};
    gpu->was_busy = !gpu_reading_is_free(&gpu->before, follows_own_work, &own);
    if (gpu->was_busy && !json_flag(request, "allow_busy")) {
        const bool is_first = gpu == gpus;
        fail(outcome, own.kind, "%s%s%s", is_first ? "" : uuid, is_first ? "" : ": ", own.reason);
    }
}

bool conditions_survey(Json *request, Json *reply, Outcome *outcome)
{
    (void)reply;
    const Json *others = json_get(request, "others");
    if (json_length(others) >= WT_MAX_GPUS) {
        return fail(outcome, OUTCOME_INVALID, "a variant may take at most %d GPUs", WT_MAX_GPUS);
    }
    gpu_count = 0;
    survey_next(json_text_or(request, "uuid", ""), request, outcome);
    JSON_EACH (uuid, others) {
        survey_next(json_object_get_string(uuid), request, outcome);
    }
    conditions_begin();
    return outcome->kind == OUTCOME_OK;
}

static void read_tenants(Followed *gpu, size_t own_processes)
{
    nvml_read(gpu->uuid, (double)(monotonic_ns() - seen.began) / 1e9, &gpu->latest);
    gpu->had_foreign_work |=
        gpu_reading_shows_foreign_work(&gpu->before, &gpu->latest, own_processes);
    seen.had_opaque_tenants |= gpu_reading_count_opaque(&gpu->before, &gpu->latest) > 0;
}

static void add_clocks(Followed *gpu, double rated_sm_mhz)
{
    const GpuReading *latest = &gpu->latest;
    if (!gpu->throttling) {
        gpu->throttling = gpu_reading_throttling(latest, gpu->last_reasons, rated_sm_mhz);
    }
    gpu->last_reasons = latest->clock_reasons;
    seen.was_power_capped |= gpu_reading_is_power_capped(latest, rated_sm_mhz);
    if (!isnan(latest->sm_mhz)) {
        seen.min_sm_mhz = fmin(seen.min_sm_mhz, latest->sm_mhz);
        seen.max_sm_mhz = fmax(seen.max_sm_mhz, latest->sm_mhz);
        seen.total_sm_mhz += latest->sm_mhz;
        seen.clock_readings++;
        seen.memory_mhz = latest->memory_mhz;
    }
}

void conditions_read(double rated_sm_mhz)
{
    for (size_t i = 0; i < gpu_count; i++) {
        read_tenants(&gpus[i], 1);
        add_clocks(&gpus[i], rated_sm_mhz);
    }
}

double conditions_tolerated_share(int gpu)
{
    return gpu_reading_has_desktop(&gpus[gpu].latest) ? DESKTOP_LOAD / 100.0 : tolerated_share;
}

void conditions_note_foreign_work(int gpu)
{
    gpus[gpu].had_foreign_work = true;
}

static void report_clocks(Json *reply)
{
    const double sm_mhz =
        seen.clock_readings ? rint(seen.total_sm_mhz / (double)seen.clock_readings) : NAN;
    Json *clocks = json_add_object(reply, "clocks");
    json_set_number(clocks, "sm_mhz", sm_mhz);
    json_set_number(clocks, "min_sm_mhz", seen.min_sm_mhz);
    json_set_number(clocks, "max_sm_mhz", seen.max_sm_mhz);
    json_set_number(clocks, "memory_mhz", seen.memory_mhz);
    json_set_flag(clocks, "power_capped", seen.was_power_capped);
}

static void report_disturbance(const Followed *gpu, Json *reply)
{
    const char *name = gpu_count > 1 ? gpu->uuid : "the GPU";
    char text[2 * NVML_UUID_SIZE];
    if (gpu->had_foreign_work) {
        snprintf(text, sizeof text, "another process used %.95s during the measurement", name);
        json_set_text(reply, "disturbance", text);
    } else if (gpu->throttling) {
        snprintf(text, sizeof text, "%.95s was throttled by %s", name, gpu->throttling);
        json_set_text(reply, "disturbance", text);
    }
}

void conditions_report(Json *reply)
{
    report_clocks(reply);
    for (size_t i = 0; i < gpu_count; i++) {
        report_disturbance(&gpus[i], reply);
    }
    if (!nvml_driver_version()) {
        add_note(reply, "without NVML, throttling and some work by other processes go unseen");
    } else if (seen.had_opaque_tenants) {
        add_note(reply, "other processes were on the GPU, and NVML does not say what each did");
    }
}

bool conditions_look(Json *request, Json *reply, Outcome *outcome)
{
    (void)outcome;
    Followed *gpu = &gpus[0];
    const GpuReading *latest = &gpu->latest;
    read_tenants(gpu, (size_t)json_int(request, "own_processes"));
    /* A command leaves the GPU idle for long stretches, whose clocks say nothing of its speed. */
    if (latest->load != 0 && !(latest->clock_reasons & REASON_IDLE)) {
        add_clocks(gpu, json_number_or(request, "rated_sm_mhz", 0));
    }
    conditions_report(reply);
    json_set_text(reply, "driver", nvml_driver_version());
    Json *newcomers = json_add_array(reply, "newcomers");
    for (size_t i = 0; i < latest->tenant_count; i++) {
        if (!gpu_reading_lists(&gpu->before, latest->tenants[i].pid)) {
            Json *newcomer = json_append_object(newcomers);
            json_set_int(newcomer, "pid", latest->tenants[i].pid);
            json_set_flag(newcomer, "draws", latest->tenants[i].draws);
        }
    }
    return true;
}
