/* The most that this machine could deliver, against which a command's own figures are held. */
#ifndef WARPTREND_FRONTENDS_COMMAND_PHYSICAL_LIMITS_H
#define WARPTREND_FRONTENDS_COMMAND_PHYSICAL_LIMITS_H

#include "model/run.h"

/* What a run had at its disposal, beside every core of the CPU. */
typedef struct {
    const Json *device;   /* under which its results are stored */
    bool may_use_any_gpu; /* without our noticing */
} Hardware;

/* Makes a result wrong if it claims more bytes or flops a second than that could deliver. */
void physical_limits_check(Result *result, const Hardware *hardware);

#endif
