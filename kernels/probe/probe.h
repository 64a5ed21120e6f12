/*
 * The probe collects NVTX ranges and, once the CUPTI library is started, launches and GPU work.
 * It never prints, aborts or grows without bound: what does not fit is counted as lost.
 */
#ifndef WARPTREND_PROBE_PROBE_H
#define WARPTREND_PROBE_PROBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Times are nanoseconds on probe_now's clock. Equal names are the same pointer, for ever. */

typedef struct {
    const char *name;
    const char *domain; /* NULL for the default one */
    uint32_t thread;
    bool is_started; /* and not pushed */
    uint64_t start;
    uint64_t end;
} ProbeRange;

/* A call into the CUDA runtime or driver. */
typedef struct {
    uint32_t correlation;
    uint32_t thread;
    uint64_t start;
    bool is_internal; /* a launch by the driver, outside any public function */
    uint32_t result;
    uint64_t end;
    const char *name; /* only in a traced program */
} ProbeCall;

typedef enum { WORK_KERNEL, WORK_UPLOAD, WORK_READBACK, WORK_COPY, WORK_MEMSET } WorkKind;

/* Something the GPU did, launched by the call with the same correlation id. */
typedef struct {
    WorkKind kind;
    uint32_t correlation;
    uint32_t stream;
    bool in_graph;
    bool is_pageable;
    uint64_t start;
    uint64_t end;
    uint64_t bytes;   /* of a copy or memset */
    const char *name; /* this and the rest, of a kernel */
    int32_t grid[3];
    int32_t block[3];
    uint32_t registers;
    uint32_t shared_memory;
    uint32_t local_memory;
} ProbeWork;

typedef enum {
    NOTE_ALLOCATION,
    NOTE_RELEASE,
    NOTE_LARGE_SIZE,
    NOTE_DEFAULT_STREAM,
    NOTE_DEVICE,
    NOTE_AUTOGRAD_THREAD,
} NoteKind;

/* Something else about a traced program. `value` is bytes, multiprocessors, or the id of a stream
 * or a thread. */
typedef struct {
    NoteKind kind;
    uint64_t time;
    uint64_t value;
    uint32_t max_warps; /* of a multiprocessor */
    uint32_t max_blocks;
} ProbeNote;

/* Records in no particular order. */
typedef struct {
    ProbeRange *ranges;
    size_t range_count;
    ProbeCall *calls;
    size_t call_count;
    ProbeWork *work;
    size_t work_count;
    uint64_t lost_ranges;
    uint64_t lost_gpu_records;
} ProbeTrace;

/* CLOCK_MONOTONIC, or in a traced program CLOCK_REALTIME, until CUPTI supplies its own clock. */
uint64_t probe_now(void);
void probe_set_clock(uint64_t (*clock)(void));

uint32_t probe_thread(void);
#define PROBE_TOO_MANY_NAMES "(too many names)"
const char *probe_intern(const char *name);
void probe_each_name(void (*visit)(const char *name));

void probe_add_range(const ProbeRange *range);
void probe_add_call(const ProbeCall *call);
void probe_ignore_calls_of_this_thread(void);
void probe_add_work(const ProbeWork *work);
void probe_add_note(const ProbeNote *note);
void probe_lose_range(void);
void probe_lose_gpu_records(uint64_t count);

/* Hands over what was recorded since the last call. */
ProbeTrace probe_take(void);
void probe_trace_free(ProbeTrace *trace);

/* NaN is what could not be told. */
typedef struct {
    double l2_hit_rate;
    double dram_throughput;
    double achieved_occupancy;
    double sectors_per_load;
    double active_threads;
    double bank_conflicts;
} ProbeCounters;

/* Counters take several passes, each of which starts from the same state. */
typedef struct {
    bool (*reset)(void *context);
    bool (*call)(void *context);
    void *context;
} ProbeReplay;

typedef enum {
    FLUSH_FINISHED, /* the buffers in which every record is complete */
    FLUSH_ALL,      /* unfinished work too, with zero timestamps, so that it cannot go unnoticed */
} FlushKind;

/* What libwarptrend-cupti.so exports as `warptrend_cupti`. Each answers NULL or an error. */
typedef struct {
    /* Call before CUDA has a context. */
    const char *(*start)(void);
    /* After `start`: also records copies between two GPUs. */
    const char *(*follow_peer_copies)(void);
    /* Delivers records to the probe. It does not wait for the device. */
    const char *(*flush)(FlushKind kind);
    /* In a process in which `start` was not called. */
    const char *(*count)(const ProbeReplay *replay, ProbeCounters *counters);
} CuptiCollector;

#endif
