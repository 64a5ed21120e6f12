#ifndef WARPTREND_PROBE_CUPTI_RECORDS_H
#define WARPTREND_PROBE_CUPTI_RECORDS_H

#include <stddef.h>
#include <stdint.h>

/* Adds a buffer of CUPTI activity records to the probe. An unreadable record counts as lost. */
void cupti_records_decode(uint8_t *buffer, size_t valid_size);

#endif
