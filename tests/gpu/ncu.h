/* Holds the time of the kernel in stream.cu or stream.py against Nsight Compute's, both from a cold
 * L2. */
#ifndef WARPTREND_GPU_NCU_H
#define WARPTREND_GPU_NCU_H

#include "report.h"

/* `size` is like "n=4096". The two must agree within either limit. */
enum verdict ncu_agrees(const struct product *product, const char *benchmark, const char *size,
                        double relative_limit, double absolute_limit_ns, GString *detail);

#endif
