/* Enforces rules with a mount namespace. All of it is safe between fork and exec. */
#ifndef WARPTREND_HOST_MOUNTS_H
#define WARPTREND_HOST_MOUNTS_H

#include "host/reach.h"

/* Each answers false with errno set. The first needs CAP_SYS_ADMIN; the second gains it. */
bool mounts_unshare(void);
bool mounts_unshare_as_user(void);

/* `sources` is room for a descriptor for each rule. The working directory must be entered anew. */
bool mounts_apply(const GPtrArray *rules, int *sources);

/* A file that is replaced from outside loses its cover. This covers those that have. */
bool mounts_cover_files(const GPtrArray *rules);

#endif
