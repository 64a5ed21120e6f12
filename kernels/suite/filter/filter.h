#ifndef FILTER_H
#define FILTER_H

#include "warptrend.h"

struct filter {
    int64_t n;
    int percent;   /* how many of the elements pass, on average */
    int32_t limit; /* an element passes if it is below this */
    const int32_t *x;
    int32_t *kept;
    unsigned long long *count; /* the 64-bit type that atomicAdd takes */
    int64_t *tile_offsets;     /* scratch, for the scan */
};

#endif
