/* The probe's clock and its store of records, written from any thread. */
#include "probe/spool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 256, MAX_RECORDS = 1 << 20 };

typedef struct {
    void *items;
    size_t count;
    size_t capacity;
} Records;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Records ranges;
static Records calls;
static Records gpu_work;
static atomic_uint_fast64_t lost_ranges;
static atomic_uint_fast64_t lost_gpu_records;
static _Atomic uint32_t ignored_thread;

static uint64_t host_now(void)
{
    /* The processes of a trace that use CUDA and those that do not must agree, and this is CUPTI's.
     */
    struct timespec now;
    clock_gettime(spool_is_wanted() ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static uint64_t (*_Atomic current_clock)(void) = host_now;

uint64_t probe_now(void)
{
    return atomic_load(&current_clock)();
}

void probe_set_clock(uint64_t (*clock)(void))
{
    atomic_store(&current_clock, clock);
}

uint32_t probe_thread(void)
{
    static _Thread_local uint32_t id;
    if (id == 0) {
        id = (uint32_t)gettid();
    }
    return id;
}

static bool make_room(Records *records, size_t item_size)
{
    if (records->count < records->capacity) {
        return true;
    }
    const size_t capacity = records->capacity ? records->capacity * 2 : FIRST_CAPACITY;
    void *items = capacity <= MAX_RECORDS ? realloc(records->items, capacity * item_size) : NULL;
    if (!items) {
        return false;
    }
    records->items = items;
    records->capacity = capacity;
    return true;
}

static void append(SpoolType type, Records *records, const void *item, size_t item_size,
                   atomic_uint_fast64_t *lost)
{
    if (spool_is_wanted()) {
        spool_add(type, item, item_size);
        return;
    }
    pthread_mutex_lock(&lock);
    if (make_room(records, item_size)) {
        memcpy((char *)records->items + records->count * item_size, item, item_size);
        records->count++;
    } else {
        atomic_fetch_add(lost, 1);
    }
    pthread_mutex_unlock(&lock);
}

void probe_add_range(const ProbeRange *range)
{
    if (spool_is_wanted()) {
        spool_add_range(range);
    } else {
        append(SPOOL_RANGE, &ranges, range, sizeof *range, &lost_ranges);
    }
}

void probe_ignore_calls_of_this_thread(void)
{
    ignored_thread = probe_thread();
}

void probe_add_call(const ProbeCall *call)
{
    if (!ignored_thread || call->thread != ignored_thread) {
        append(SPOOL_CALL, &calls, call, sizeof *call, &lost_gpu_records);
    }
}

void probe_add_work(const ProbeWork *work)
{
    append(SPOOL_WORK, &gpu_work, work, sizeof *work, &lost_gpu_records);
}

void probe_add_note(const ProbeNote *note)
{
    if (spool_is_wanted()) {
        spool_add(SPOOL_NOTE, note, sizeof *note);
    }
}

void probe_lose_range(void)
{
    atomic_fetch_add(spool_header() ? &spool_header()->lost : &lost_ranges, 1);
}

void probe_lose_gpu_records(uint64_t count)
{
    atomic_fetch_add(spool_header() ? &spool_header()->lost : &lost_gpu_records, count);
}

ProbeTrace probe_take(void)
{
    pthread_mutex_lock(&lock);
    const ProbeTrace trace = {
        .ranges = ranges.items,
        .range_count = ranges.count,
        .calls = calls.items,
        .call_count = calls.count,
        .work = gpu_work.items,
        .work_count = gpu_work.count,
        .lost_ranges = atomic_exchange(&lost_ranges, 0),
        .lost_gpu_records = atomic_exchange(&lost_gpu_records, 0),
    };
    ranges = calls = gpu_work = (Records){0};
    pthread_mutex_unlock(&lock);
    return trace;
}

void probe_trace_free(ProbeTrace *trace)
{
    free(trace->ranges);
    free(trace->calls);
    free(trace->work);
    *trace = (ProbeTrace){0};
}
