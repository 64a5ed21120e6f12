/* Checks of tracing and counters, which only real hardware and real frameworks can pass. */
#ifndef WARPTREND_GPU_FRAMEWORKS_H
#define WARPTREND_GPU_FRAMEWORKS_H

#include "report.h"

enum verdict trace_agrees_with_torch(const struct product *product, const char *framework,
                                     GString *detail);
enum verdict step_gets_backward_pass(const struct product *product, const char *range,
                                     GString *detail);
enum verdict killed_trace_has_kernels(const struct product *product, const char *range,
                                      GString *detail);
enum verdict counters_are_read(const struct product *product, const char *benchmark,
                               GString *detail);

#endif
