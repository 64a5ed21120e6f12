/*
 * The CUDA runtime, as libwarptrend-cuda.so exports it under the name `warptrend_cuda`. It is a
 * library of its own so that the worker starts on machines without CUDA.
 */
#ifndef WARPTREND_HARNESS_CUDA_RUNTIME_H
#define WARPTREND_HARNESS_CUDA_RUNTIME_H

#include "warptrend.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char name[256];
    char uuid[48]; /* as CUDA_VISIBLE_DEVICES takes it */
    int major;
    int minor;
    size_t memory;
    size_t l2_size;
    double peak_bandwidth; /* bytes a nanosecond; 0 if unknown */
    double rated_sm_mhz;   /* the boost clock; 0 if unknown */
    int multiprocessors;
    int max_warps; /* of one of them */
    int max_blocks;
} GpuInfo;

struct CUstream_st;

typedef enum { COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE } CopyDirection;

/* Each function answers NULL, or an error that lasts until the next call. One that takes no `gpu`
 * is about all that are open, unless it says otherwise. Each leaves the first one current. */
typedef struct {
    const char *(*versions)(int *driver, int *runtime);
    const char *(*count_devices)(int *count);
    const char *(*describe)(int index, GpuInfo *info);
    /* Makes a context on the next visible device, and the stream that variants are given there.
     * `is_taken` is set if that fails because another process has the device to itself. */
    const char *(*open)(struct CUstream_st **stream, bool *is_taken);
    /* Enables peer access wherever it is possible, and tells whether that is everywhere. */
    const char *(*connect)(bool *are_all_peers);
    const char *(*allocate)(int gpu, void **memory, size_t size);
    const char *(*release)(void *memory);
    /* On the first GPU's default stream, with which that stream synchronizes. */
    const char *(*copy)(void *to, const void *from, size_t size, CopyDirection direction);
    /* On that stream. */
    const char *(*fill)(int gpu, void *memory, uint8_t byte, size_t size);
    /* Reads a buffer of zeros, on that stream. */
    const char *(*sweep)(int gpu, void *zeros, size_t size);
    /* Holds every blocking stream until open_gate, or until its patience has run out. */
    const char *(*close_gate)(uint64_t patience_ns);
    void (*open_gate)(void);
    bool (*gate_gave_up)(void);
    /* Occupies the GPU for a while, and tells what share of that time other contexts got. */
    const char *(*foreign_share)(int gpu, uint64_t duration_ns, double *share);
    /* Waits for all their work, and reports any error since the last call. */
    const char *(*synchronize)(void);
    /* The most that one of them sets aside. */
    const char *(*persisting_l2_size)(size_t *size);
    const char *(*reset_persisting_l2)(void);
    /* Puts back the size that is set aside, and clears that stream's access policy. */
    const char *(*restore_l2_policy)(size_t persisting_size);
    /* Whether the two events below can span the work of several GPUs, on whatever stream. */
    bool (*can_record_several)(void);
    const char *(*record_start)(void);
    const char *(*record_stop)(void);
    const char *(*recorded_time)(double *nanoseconds);
} CudaRuntime;

#endif
