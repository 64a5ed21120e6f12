#include "harness/conditions.h"

#include "harness/gpu_reading.h"
#include "harness/profile.h"

#include <math.h>
#include <stdio.h>

/* How long a tenant must have been idle. A training job pauses between its steps. */
static const double idle_seconds = 5;

/* Just over NVML's longest sampling period. Under MPS, our own last work is the server's. */
static const double idle_seconds_after_own_work = 1.2;

static const double tolerated_share = 0.1;

static char uuid[NVML_UUID_SIZE];
static GpuReading before;
static GpuReading latest;
static bool was_busy;

static struct Seen {
    uint64_t began;
    double min_sm_mhz;
    double max_sm_mhz;
    double total_sm_mhz;
    size_t clock_readings;
    double memory_mhz;
    bool was_power_capped;
    unsigned long long last_reasons;
    const char *throttling;
    bool had_foreign_work;
    size_t opaque_tenants;
} seen;

void conditions_begin(void)
{
    seen = (struct Seen){
        .began = monotonic_ns(),
        .min_sm_mhz = NAN,
        .max_sm_mhz = NAN,
        .memory_mhz = NAN,
        .had_foreign_work = was_busy,
    };
}

bool conditions_survey(Json *request, Json *reply, Outcome *outcome)
{
    (void)reply;
    const bool follows_own_work = json_flag(request, "follows_own_work");
    snprintf(uuid, sizeof uuid, "%s", json_text_or(request, "uuid", ""));
    nvml_read(uuid, follows_own_work ? idle_seconds_after_own_work : idle_seconds, &before);
    Outcome ignored = {0};
    was_busy = !gpu_reading_is_free(&before, follows_own_work,
                                    json_flag(request, "allow_busy") ? &ignored : outcome);
    conditions_begin();
    return outcome->kind == OUTCOME_OK;
}

static void read_tenants(size_t own_processes)
{
    nvml_read(uuid, (double)(monotonic_ns() - seen.began) / 1e9, &latest);
    seen.had_foreign_work |= gpu_reading_shows_foreign_work(&before, &latest, own_processes);
    const size_t opaque = gpu_reading_count_opaque(&before, &latest);
    seen.opaque_tenants = opaque > seen.opaque_tenants ? opaque : seen.opaque_tenants;
}

static void add_clocks(double rated_sm_mhz)
{
    if (!seen.throttling) {
        seen.throttling = gpu_reading_throttling(&latest, seen.last_reasons, rated_sm_mhz);
    }
    seen.last_reasons = latest.clock_reasons;
    seen.was_power_capped |= gpu_reading_is_power_capped(&latest, rated_sm_mhz);
    if (!isnan(latest.sm_mhz)) {
        seen.min_sm_mhz = fmin(seen.min_sm_mhz, latest.sm_mhz);
        seen.max_sm_mhz = fmax(seen.max_sm_mhz, latest.sm_mhz);
        seen.total_sm_mhz += latest.sm_mhz;
        seen.clock_readings++;
        seen.memory_mhz = latest.memory_mhz;
    }
}

void conditions_read(double rated_sm_mhz)
{
    read_tenants(1);
    add_clocks(rated_sm_mhz);
}

double conditions_tolerated_share(void)
{
    return gpu_reading_has_desktop(&latest) ? DESKTOP_LOAD / 100.0 : tolerated_share;
}

void conditions_note_foreign_work(void)
{
    seen.had_foreign_work = true;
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

void conditions_report(Json *reply)
{
    report_clocks(reply);
    if (seen.had_foreign_work) {
        json_set_text(reply, "disturbance", "another process used the GPU during the measurement");
    } else if (seen.throttling) {
        char text[64];
        snprintf(text, sizeof text, "the GPU was throttled by %s", seen.throttling);
        json_set_text(reply, "disturbance", text);
    }
    if (!nvml_driver_version()) {
        add_note(reply, "without NVML, throttling and some work by other processes go unseen");
    } else if (seen.opaque_tenants > 0) {
        add_note(reply, "other processes were on the GPU, and NVML does not say what each did");
    }
}

bool conditions_look(Json *request, Json *reply, Outcome *outcome)
{
    (void)outcome;
    read_tenants((size_t)json_int(request, "own_processes"));
    /* A command leaves the GPU idle for long stretches, whose clocks say nothing of its speed. */
    if (latest.load != 0 && !(latest.clock_reasons & REASON_IDLE)) {
        add_clocks(json_number_or(request, "rated_sm_mhz", 0));
    }
    conditions_report(reply);
    json_set_text(reply, "driver", nvml_driver_version());
    Json *newcomers = json_add_array(reply, "newcomers");
    for (size_t i = 0; i < latest.tenant_count; i++) {
        if (!gpu_reading_lists(&before, latest.tenants[i].pid)) {
            Json *newcomer = json_append_object(newcomers);
            json_set_int(newcomer, "pid", latest.tenants[i].pid);
            json_set_flag(newcomer, "draws", latest.tenants[i].draws);
        }
    }
    return true;
}
