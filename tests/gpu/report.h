/* Runs a table of checks on the first GPU, and writes one report of them. */
#ifndef WARPTREND_GPU_REPORT_H
#define WARPTREND_GPU_REPORT_H

#include "product.h"

enum verdict { PASS, FAIL, UNAVAILABLE };

struct check {
    const char *name; /* one word, by which ONLY= picks it */
    const char *title;
    /* Appends what it saw to `detail`. `subject` lets several rows share a function. */
    enum verdict (*run)(const struct product *product, const char *subject, GString *detail);
    const char *subject;
};

struct table {
    const char *title;
    const struct check *checks;
    size_t count;
    bool captures; /* keeps what CUPTI and NVML said, in gpu-capture beside the report */
};

/* The whole of a program `NAME WARPTREND BENCHMARKS REPORT [CHECK...]`. Returns its exit code: 0
 * when no check failed, 1 when one did, 2 for bad usage, and EXIT_NO_GPU. */
int report_main(int argc, char **argv, const struct table *table);

static inline enum verdict verdict_of(bool passed)
{
    return passed ? PASS : FAIL;
}

#define EXIT_NO_GPU 3

#endif
