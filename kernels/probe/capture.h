/* Keeps what CUPTI and NVML really said, as text from which test fixtures can be cut. */
#ifndef WARPTREND_PROBE_CAPTURE_H
#define WARPTREND_PROBE_CAPTURE_H

#include <stdbool.h>

#define CAPTURE_VARIABLE "WARPTREND_CAPTURE_DIR"

/* Whether that directory is named, and this process's file PID.KIND in it is below its limit. */
bool capture_has_room(const char *kind);

/* Appends a line to that file, if it has room. */
void capture_line(const char *kind, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
