#include "harness/gpu_reading.h"

#include <math.h>

/* Percent of the GPU's time up to which a compute process is idle: it may still answer a probe. */
enum { IDLE_LOAD = 2 };

static bool is_working(const Tenant *tenant)
{
    return tenant->load > (tenant->draws ? DESKTOP_LOAD : IDLE_LOAD);
}

bool gpu_reading_has_desktop(const GpuReading *reading)
{
    for (size_t i = 0; i < reading->tenant_count; i++) {
        if (reading->tenants[i].draws) {
            return true;
        }
    }
    return false;
}

bool gpu_reading_lists(const GpuReading *reading, unsigned pid)
{
    for (size_t i = 0; i < reading->tenant_count; i++) {
        if (reading->tenants[i].pid == pid) {
            return true;
        }
    }
    return false;
}

bool gpu_reading_is_free(const GpuReading *reading, bool follows_own_work, Outcome *outcome)
{
    size_t unknown = 0;
    for (size_t i = 0; i < reading->tenant_count; i++) {
        const Tenant *tenant = &reading->tenants[i];
        if (is_working(tenant)) {
            return fail(outcome, OUTCOME_BUSY, "process %u is using %.0f%% of the GPU", tenant->pid,
                        tenant->load);
        }
        unknown += isnan(tenant->load) && !tenant->draws;
    }
    if (unknown > 0 && isnan(reading->load)) {
        return fail(outcome, OUTCOME_BUSY,
                    "%zu other %s on the GPU, and NVML cannot tell work from idling here", unknown,
                    unknown == 1 ? "process is" : "processes are");
    }
    /* A container may hide its neighbours from the lists, but not from the device's load. */
    const double limit = gpu_reading_has_desktop(reading) ? DESKTOP_LOAD : IDLE_LOAD;
    if (reading->load > limit && !(follows_own_work && unknown == 0)) {
        return fail(outcome, OUTCOME_BUSY, "other work is using %.0f%% of the GPU", reading->load);
    }
    return true;
}

/* Then NVML books our own work to the MPS server, which it does not tell from other tenants. */
static bool has_joined_mps(const GpuReading *before, const GpuReading *now)
{
    for (size_t i = 0; i < now->tenant_count; i++) {
        if (now->tenants[i].is_mps_client && !gpu_reading_lists(before, now->tenants[i].pid)) {
            return true;
        }
    }
    return false;
}

/* Our own processes are counted and not matched, because NVML's pids may be another namespace's. */
bool gpu_reading_shows_foreign_work(const GpuReading *before, const GpuReading *now,
                                    size_t own_processes)
{
    const bool uses_mps = has_joined_mps(before, now);
    size_t newcomers = 0;
    bool may_be_working = false;
    for (size_t i = 0; i < now->tenant_count; i++) {
        const Tenant *tenant = &now->tenants[i];
        if (uses_mps && !tenant->is_mps_client && !tenant->draws) {
            continue;
        }
        if (gpu_reading_lists(before, tenant->pid)) {
            if (is_working(tenant)) {
                return true;
            }
        } else if (!tenant->draws || is_working(tenant)) {
            newcomers++;
            may_be_working |= is_working(tenant) || isnan(tenant->load) || tenant->is_mps_client;
        }
    }
    return newcomers > own_processes && may_be_working;
}

size_t gpu_reading_count_opaque(const GpuReading *before, const GpuReading *now)
{
    size_t count = 0;
    for (size_t i = 0; i < now->tenant_count; i++) {
        const Tenant *tenant = &now->tenants[i];
        count += gpu_reading_lists(before, tenant->pid) &&
                 (isnan(tenant->load) || tenant->is_mps_client);
    }
    return count;
}

/* A GeForce's maximum lies far above any clock that it holds under load. */
static double peak_mhz(const GpuReading *reading, double rated_sm_mhz)
{
    return fmin(reading->max_sm_mhz, rated_sm_mhz > 0 ? rated_sm_mhz : NAN);
}

const char *gpu_reading_throttling(const GpuReading *reading, unsigned long long earlier_reasons,
                                   double rated_sm_mhz)
{
    const double peak = peak_mhz(reading, rated_sm_mhz);
    const unsigned long long reasons = reading->clock_reasons;
    const bool is_held_down = !(reading->sm_mhz >= peak) && !(reasons & REASON_IDLE);
    if ((reasons & REASON_HARDWARE_THERMAL) ||
        ((reasons & REASON_SOFTWARE_THERMAL) && is_held_down)) {
        return "heat";
    }
    if (reasons & REASON_POWER_BRAKE) {
        return "its power brake";
    }
    /* A true slowdown halves the clock, and lasts. NVML also reports one while a clock changes. */
    const bool is_far_below_peak = reading->sm_mhz < 0.75 * peak;
    const bool has_lasted = reasons & earlier_reasons & REASON_HARDWARE_SLOWDOWN;
    return has_lasted && is_held_down && is_far_below_peak ? "a hardware slowdown" : NULL;
}

bool gpu_reading_is_power_capped(const GpuReading *reading, double rated_sm_mhz)
{
    return (reading->clock_reasons & REASON_POWER_CAP) &&
           reading->sm_mhz < peak_mhz(reading, rated_sm_mhz);
}
