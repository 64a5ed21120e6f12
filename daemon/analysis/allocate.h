#ifndef WARPTREND_ANALYSIS_ALLOCATE_H
#define WARPTREND_ANALYSIS_ALLOCATE_H

#include <stdlib.h>

/* A zeroed array, for free(). Running out of memory aborts, as it does in the rest of the daemon.
 */
static inline void *allocate_array(size_t count, size_t size)
{
    void *array = calloc(count > 0 ? count : 1, size);
    if (!array) {
        abort();
    }
    return array;
}

#endif
