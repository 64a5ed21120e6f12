#ifndef FILTER_COUNT_H
#define FILTER_COUNT_H

#include "warptrend.h"

enum { VALUE_RANGE = 1000000000, LIMIT = VALUE_RANGE / 4 };

struct filter_count {
    int64_t n;
    const int32_t *x;
    unsigned long long *count;
};

#endif
