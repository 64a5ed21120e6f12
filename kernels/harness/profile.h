/* Sums up the kernels and NVTX ranges of a measurement. */
#ifndef WARPTREND_HARNESS_PROFILE_H
#define WARPTREND_HARNESS_PROFILE_H

#include "base/json.h"
#include "probe/probe.h"

enum { MAX_PROFILE_ENTRIES = 256 };

typedef struct {
    ProbeWork kernel; /* the first launch with this name and shape */
    ProbeRange range; /* or the first range with this name */
    uint64_t count;
    double total;
    double gpu_time;
    double *durations; /* the first few thousand, for the median */
    size_t duration_count;
} ProfileEntry;

typedef struct {
    ProfileEntry entries[MAX_PROFILE_ENTRIES];
    size_t count;
    bool is_incomplete;
} ProfileTable;

typedef struct {
    ProfileTable kernels;
    ProfileTable ranges;
    uint64_t calls; /* of the variant */
} Profile;

void profile_add_kernel(Profile *profile, const ProbeWork *kernel);

/* `gpu_time` is NaN where the GPU is not traced. */
void profile_add_range(Profile *profile, const ProbeRange *range, double gpu_time);

/* Adds "kernels" and "ranges", with counts and totals for one call, or a note on why not. */
void profile_report(Profile *profile, Json *reply);
void profile_clear(Profile *profile);
void profile_free(Profile *profile);

/* Adds to the reply's "notes": what a reader of the result should know. */
void add_note(Json *reply, const char *note);

#endif
