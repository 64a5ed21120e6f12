#ifndef GROUPBY_H
#define GROUPBY_H

#include "warptrend.h"

typedef unsigned long long total; /* the 64-bit type that atomicAdd takes */

struct groupby {
    int64_t n;
    int32_t groups;
    const int32_t *keys;
    const uint32_t *values; /* below 100 */
    total *sums;
    total *tables; /* scratch, for the CPU's threads */
};

#endif
