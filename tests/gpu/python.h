/* Checks of benchmarks in Python, which need a real GPU and python3 with the library. */
#ifndef WARPTREND_GPU_PYTHON_H
#define WARPTREND_GPU_PYTHON_H

#include "report.h"

enum verdict python_gallery_is_caught(const struct product *product, const char *benchmark,
                                      GString *detail);
enum verdict triton_agrees_with_ncu(const struct product *product, const char *benchmark,
                                    GString *detail);
enum verdict triton_has_kernel_facts(const struct product *product, const char *benchmark,
                                     GString *detail);
enum verdict library_is_timed(const struct product *product, const char *library, GString *detail);

#endif
