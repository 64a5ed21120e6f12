#include "harness/profile.h"

#include "base/statistics.h"
#include "harness/support.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DURATIONS = 4096 };

static bool is_same(const ProfileEntry *a, const ProfileEntry *b)
{
    return a->range.name == b->range.name && a->range.domain == b->range.domain &&
           a->kernel.name == b->kernel.name &&
           memcmp(a->kernel.grid, b->kernel.grid, sizeof a->kernel.grid) == 0 &&
           memcmp(a->kernel.block, b->kernel.block, sizeof a->kernel.block) == 0;
}

static void add(ProfileTable *table, const ProfileEntry *key, uint64_t duration, double gpu_time)
{
    size_t index = 0;
    while (index < table->count && !is_same(&table->entries[index], key)) {
        index++;
    }
    if (index == MAX_PROFILE_ENTRIES) {
        table->is_incomplete = true;
        return;
    }
    ProfileEntry *entry = &table->entries[index];
    if (index == table->count) {
        *entry = *key;
        entry->durations = allocate(MAX_DURATIONS, sizeof *entry->durations);
        table->count++;
    }
    entry->count++;
    entry->total += (double)duration;
    entry->gpu_time += gpu_time;
    if (entry->duration_count < MAX_DURATIONS) {
        entry->durations[entry->duration_count++] = (double)duration;
    }
}

void profile_add_kernel(Profile *profile, const ProbeWork *kernel)
{
    add(&profile->kernels, &(ProfileEntry){.kernel = *kernel}, kernel->end - kernel->start, 0);
}

void profile_add_range(Profile *profile, const ProbeRange *range, double gpu_time)
{
    add(&profile->ranges, &(ProfileEntry){.range = *range}, range->end - range->start, gpu_time);
}

void add_note(Json *reply, const char *note)
{
    Json *notes = json_get(reply, "notes");
    json_append_text(notes ? notes : json_add_array(reply, "notes"), note);
}

static void set_dimensions(Json *object, const char *key, const int32_t dimensions[3])
{
    Json *array = json_add_array(object, key);
    for (int i = 0; i < 3; i++) {
        json_append(array, json_object_new_int(dimensions[i]));
    }
}

static void report_entry(ProfileEntry *entry, double calls, Json *item)
{
    const ProbeWork *kernel = &entry->kernel;
    json_set_text(item, "name", kernel->name ? kernel->name : entry->range.name);
    json_set_number(item, "count", (double)entry->count / calls);
    json_set_number(item, "total", entry->total / calls);
    json_set_number(item, "median", statistics_median(entry->durations, entry->duration_count));
    if (kernel->name) {
        set_dimensions(item, "grid", kernel->grid);
        set_dimensions(item, "block", kernel->block);
        json_set_int(item, "registers", kernel->registers);
        json_set_int(item, "shared_memory", kernel->shared_memory);
    } else {
        json_set_text(item, "domain", entry->range.domain);
        json_set_number(item, "gpu_time", entry->gpu_time / calls);
    }
}

static int longest_first(const void *left, const void *right)
{
    const double a = ((const ProfileEntry *)left)->total;
    const double b = ((const ProfileEntry *)right)->total;
    return (a < b) - (a > b);
}

static void report_table(ProfileTable *table, const char *key, uint64_t calls, Json *reply)
{
    if (table->count == 0) {
        return;
    }
    qsort(table->entries, table->count, sizeof *table->entries, longest_first);
    Json *items = json_add_array(reply, key);
    for (size_t i = 0; i < table->count; i++) {
        report_entry(&table->entries[i], (double)calls, json_append_object(items));
    }
}

void profile_report(Profile *profile, Json *reply)
{
    report_table(&profile->kernels, "kernels", profile->calls, reply);
    report_table(&profile->ranges, "ranges", profile->calls, reply);
    if (profile->kernels.is_incomplete) {
        add_note(reply, "the list of kernels is incomplete: there were too many");
    }
    if (profile->ranges.is_incomplete) {
        add_note(reply, "the list of NVTX ranges is incomplete: there were too many");
    }
}

void profile_clear(Profile *profile)
{
    for (size_t i = 0; i < MAX_PROFILE_ENTRIES; i++) {
        free(profile->kernels.entries[i].durations);
        free(profile->ranges.entries[i].durations);
    }
    memset(profile, 0, sizeof *profile);
}

void profile_free(Profile *profile)
{
    profile_clear(profile);
    free(profile);
}
