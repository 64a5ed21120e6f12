/* Whether an output matches the reference's, and if not, where and how it differs. */
#ifndef WARPTREND_HARNESS_CHECKER_H
#define WARPTREND_HARNESS_CHECKER_H

#include "harness/support.h"
#include "warptrend.h"

typedef struct {
    double relative;
    double absolute;
    bool is_default; /* then `absolute` excuses rounding, but not flushing to zero */
} Tolerance;

enum { NO_POISON = -1 };

typedef struct {
    const char *name;
    wt_type type;
    const void *got;
    const void *want;
    size_t count;
    Tolerance tolerance;
    int poison; /* the byte that filled it before the call, or NO_POISON */
    bool is_unordered;
} Output;

/* How far a wrong output is from the right one. */
typedef struct {
    size_t differing;
    size_t unwritten;
    double max_error;    /* NaN if a value is not finite on one side */
    double max_relative; /* to |want|, or to the output's typical size if that is larger */
} Difference;

/* The median magnitude of the finite, non-zero elements, from a sample of them; 0 if none. */
double checker_typical_size(wt_type type, const void *const *arrays, const size_t *counts,
                            size_t array_count);

Tolerance checker_default_tolerance(wt_type type, double typical_size);

/* `difference` may be NULL. */
bool checker_compare(const Output *output, Difference *difference, Outcome *outcome);

#endif
