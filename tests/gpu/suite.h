/* The bundled benchmarks' targets on a GPU. */
#ifndef WARPTREND_GPU_SUITE_H
#define WARPTREND_GPU_SUITE_H

#include "report.h"

/* `subject` is "BENCHMARK LIBRARY-VARIANT MOST-RATIO PARAM..." */
enum verdict keeps_up_with_library(const struct product *product, const char *subject,
                                   GString *detail);

enum verdict nears_the_ceiling(const struct product *product, const char *benchmark,
                               GString *detail);

#endif
