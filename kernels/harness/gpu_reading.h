/* What NVML's readings say of other people's work and of the clocks. Pure functions. */
#ifndef WARPTREND_HARNESS_GPU_READING_H
#define WARPTREND_HARNESS_GPU_READING_H

#include "harness/nvml.h"
#include "harness/support.h"

/* Percent of the GPU's time that a desktop may take, redrawing itself, and still be idle. */
enum { DESKTOP_LOAD = 25 };

bool gpu_reading_has_desktop(const GpuReading *reading);
bool gpu_reading_lists(const GpuReading *reading, unsigned pid);

/*
 * Whether to start on a GPU on which we have no context; fails as busy otherwise. With
 * `follows_own_work`, load that no present tenant explains is taken to be our own last process's.
 */
bool gpu_reading_is_free(const GpuReading *reading, bool follows_own_work, Outcome *outcome);

/* Whether someone else is working. `before` was read before any of our `own_processes` came. */
bool gpu_reading_shows_foreign_work(const GpuReading *before, const GpuReading *now,
                                    size_t own_processes);

/* How many of the tenants in `before` could work now without that showing. */
size_t gpu_reading_count_opaque(const GpuReading *before, const GpuReading *now);

/* What holds the clocks down enough to spoil a measurement, or NULL. `earlier_reasons` are
 * those of the reading before. `rated_sm_mhz` may be 0. */
const char *gpu_reading_throttling(const GpuReading *reading, unsigned long long earlier_reasons,
                                   double rated_sm_mhz);

/* Whether the power cap holds the clock below the card's peak. That is its speed, and no fault. */
bool gpu_reading_is_power_capped(const GpuReading *reading, double rated_sm_mhz);

#endif
