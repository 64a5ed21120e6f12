/* Keeps what CUPTI and NVML really said, as text from which test fixtures can be cut. */
#ifndef WARPTREND_PROBE_CAPTURE_H
#define WARPTREND_PROBE_CAPTURE_H

#include <stdbool.h>

#define CAPTURE_VARIABLE "WARPTREND_CAPTURE_DIR"

bool capture_is_wanted(void);

/* Appends a line to PID.KIND in that directory, if one is named, up to a limit for each file. */
void capture_line(const char *kind, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
