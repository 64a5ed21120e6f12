#ifndef WARPTREND_SERVICE_DOCTOR_H
#define WARPTREND_SERVICE_DOCTOR_H

#include "base/base.h"

/* What works on this machine: {"checks": [{"name", "status", "detail", "fix"}]}. */
Json *doctor_examine(void);

#endif
