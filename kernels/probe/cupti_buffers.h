/* The buffers that CUPTI fills with activity records. */
#ifndef WARPTREND_PROBE_CUPTI_BUFFERS_H
#define WARPTREND_PROBE_CUPTI_BUFFERS_H

#include <cupti.h>

/* Has CUPTI use them, and hand each filled one to the decoder. */
CUptiResult cupti_buffers_register(void);

#endif
