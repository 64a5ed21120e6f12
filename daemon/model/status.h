/* How a measurement or a comparison ended. The zero of each is never a success. */
#ifndef WARPTREND_MODEL_STATUS_H
#define WARPTREND_MODEL_STATUS_H

#include <stdbool.h>
#include <stddef.h>

/* For an enum with a table of names. `name` may be NULL. */
size_t find_name(const char *const *names, size_t count, const char *name, size_t otherwise);

typedef enum {
    STATUS_SKIPPED,
    STATUS_OK,
    STATUS_WRONG,
    STATUS_CRASHED,
    STATUS_TIMEOUT,
    STATUS_BUILD_FAILED,
    STATUS_DISTURBED,
} Status;

/* Begins the reason of a skip that says nothing of the code, and so is no part of its history. */
#define TOO_FEW_GPUS "too few GPUs: "

const char *status_name(Status status);

/* A name that is no status's, or NULL, reads as crashed. */
Status status_from_name(const char *name);

/* Of B against A. For a metric that is no time, slower means worse. */
typedef enum {
    VERDICT_INCONCLUSIVE,
    VERDICT_SAME,
    VERDICT_FASTER,
    VERDICT_SLOWER,
    VERDICT_FAILED, /* a side gave no reading */
} Verdict;

const char *verdict_name(Verdict verdict);

/* A name that is no verdict's, such as the status of a side that failed, reads as failed. */
Verdict verdict_from_name(const char *name);

#endif
