/* What every part of the worker needs: a verdict with its reason, memory, and a clock. */
#ifndef WARPTREND_HARNESS_SUPPORT_H
#define WARPTREND_HARNESS_SUPPORT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef enum {
    OUTCOME_OK,
    OUTCOME_WRONG,
    OUTCOME_CRASHED,
    OUTCOME_DISTURBED,
    OUTCOME_SKIPPED,
    OUTCOME_BUILD_FAILED,
    OUTCOME_INVALID,   /* the benchmark's definition, or a param, is at fault */
    OUTCOME_BUSY,      /* someone else is using the GPU */
    OUTCOME_NO_DEVICE, /* the GPU or its timer cannot be used */
} OutcomeKind;

typedef struct {
    OutcomeKind kind;
    char reason[768];
} Outcome;

/* Records a failure unless one is there already. Returns false. */
bool fail(Outcome *outcome, OutcomeKind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void fail_with(Outcome *outcome, OutcomeKind kind, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

/* Adds to the end of the reason. */
void explain(Outcome *outcome, const char *format, ...) __attribute__((format(printf, 2, 3)));

const char *outcome_name(OutcomeKind kind);

/* These end the worker when memory runs out; the daemon reports its last words. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

enum { BUFFER_ALIGNMENT = 256 };

/* Uninitialized, and aligned like device memory. */
void *allocate_buffer(size_t size) __attribute__((returns_nonnull));

/* The same on the pages that malloc would give, so that a variant is timed as a program runs it. */
void *allocate_timed_buffer(size_t size) __attribute__((returns_nonnull));

size_t round_up(size_t size, size_t multiple);

uint64_t monotonic_ns(void);

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline double random_uniform(uint64_t *state)
{
    return (double)(int64_t)(random_next(state) >> 11) * 0x1p-53;
}

static inline uint64_t mix_bytes(uint64_t seed, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        seed ^= ((const unsigned char *)bytes)[i];
        seed = random_next(&seed);
    }
    return seed;
}

/* Finds a symbol in one of our libraries, which lie beside the harness. */
const void *load_library(const char *file, const char *symbol, Outcome *outcome);

#endif
