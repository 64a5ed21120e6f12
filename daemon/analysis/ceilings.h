/* What a device was measured to do at most, from the results of the bundled `ceilings`. */
#ifndef WARPTREND_ANALYSIS_CEILINGS_H
#define WARPTREND_ANALYSIS_CEILINGS_H

#include "base/arithmetic.h"
#include "base/base.h"

/* Rates are for a nanosecond. NaN is not measured. */
typedef struct {
    double bandwidth;
    double transfer;
    double launch;
    double compute[ARITHMETIC_KINDS];
    bool was_skipped[ARITHMETIC_KINDS]; /* by every variant that was tried */
} Ceilings;

/* The benchmarks that measure them, up to NULL. */
extern const char *const ceiling_benchmarks[];

/* `results` are the latest of those benchmarks, on any device. */
Ceilings ceilings_find(const Json *results, const char *device);

#endif
