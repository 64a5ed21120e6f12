/* Removes files that can be made again, oldest first. */
#ifndef WARPTREND_HOST_SWEEP_H
#define WARPTREND_HOST_SWEEP_H

#include "base/base.h"

typedef struct {
    const char *const *kinds; /* the directories whose entries may go, up to NULL */
    GHashTable *needed;       /* the names of those that must stay; may be NULL */
    int64_t expiry;           /* what was last used before this goes */
    double room;              /* in bytes, for the rest */
    int64_t untouchable;      /* what was used after this may be a running job's */
} Sweep;

void sweep_files(const char *root, const Sweep *sweep);

#endif
