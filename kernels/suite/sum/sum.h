#ifndef SUM_H
#define SUM_H

#include "warptrend.h"

struct sum {
    int64_t n;
    const float *x;
    float *total;
    float *partials; /* scratch, for the GPU variants that declare it */
};

#endif
