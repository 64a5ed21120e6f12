#include "harness/support.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

void fail_with(Outcome *outcome, OutcomeKind kind, const char *format, va_list arguments)
{
    if (outcome->kind == OUTCOME_OK) {
        outcome->kind = kind;
        vsnprintf(outcome->reason, sizeof outcome->reason, format, arguments);
    }
}

bool fail(Outcome *outcome, OutcomeKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with(outcome, kind, format, arguments);
    va_end(arguments);
    return false;
}

void explain(Outcome *outcome, const char *format, ...)
{
    const size_t used = strlen(outcome->reason);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(outcome->reason + used, sizeof outcome->reason - used, format, arguments);
    va_end(arguments);
}

const char *outcome_name(OutcomeKind kind)
{
    static const char *const names[] = {
        [OUTCOME_OK] = "ok",
        [OUTCOME_WRONG] = "wrong",
        [OUTCOME_CRASHED] = "crashed",
        [OUTCOME_DISTURBED] = "disturbed",
        [OUTCOME_SKIPPED] = "skipped",
        [OUTCOME_BUILD_FAILED] = "build-failed",
        [OUTCOME_INVALID] = "invalid",
        [OUTCOME_BUSY] = "busy",
        [OUTCOME_NO_DEVICE] = "no-device",
    };
    return names[kind];
}

static void *or_exit(void *memory)
{
    if (!memory) {
        fputs("out of host memory\n", stderr);
        _exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size ? size : 1));
}

void *reallocate(void *items, size_t count, size_t size)
{
    return or_exit(reallocarray(items, count ? count : 1, size));
}

static void *allocate_aligned(size_t size, size_t alignment)
{
    void *memory = NULL;
    return or_exit(posix_memalign(&memory, alignment, size ? size : 1) ? NULL : memory);
}

void *allocate_timed_buffer(size_t size)
{
    return allocate_aligned(size, BUFFER_ALIGNMENT);
}

void *allocate_buffer(size_t size)
{
    const size_t huge_page = (size_t)2 << 20;
    if (size < huge_page) {
        return allocate_aligned(size, BUFFER_ALIGNMENT);
    }
    void *memory = allocate_aligned(size, huge_page);
    madvise(memory, size, MADV_HUGEPAGE); /* only advice: it spares most page faults */
    return memory;
}

size_t round_up(size_t size, size_t multiple)
{
    return (size + multiple - 1) / multiple * multiple;
}

uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

const void *load_library(const char *file, const char *symbol, Outcome *outcome)
{
    char worker[PATH_MAX];
    char path[2 * PATH_MAX];
    /* The executable may be an interpreter that has loaded us. */
    static const char own_datum;
    Dl_info own;
    if (!dladdr(&own_datum, &own) || !realpath(own.dli_fname, worker)) {
        fail(outcome, OUTCOME_NO_DEVICE, "cannot find the worker's own directory");
        return NULL;
    }
    snprintf(path, sizeof path, "%s/%s", dirname(worker), file);
    if (access(path, F_OK) != 0) {
        fail(outcome, OUTCOME_NO_DEVICE, "warptrend was built without the CUDA toolkit (no %s)",
             file);
        return NULL;
    }
    void *library = dlopen(path, RTLD_NOW);
    const void *address = library ? dlsym(library, symbol) : NULL;
    if (!address) {
        fail(outcome, OUTCOME_NO_DEVICE, "%s", dlerror());
    }
    return address;
}
