/* Which files under a directory are opened, by any process, while it lasts. */
#ifndef WARPTREND_FRONTENDS_COMMAND_OPEN_WATCH_H
#define WARPTREND_FRONTENDS_COMMAND_OPEN_WATCH_H

#include "base/base.h"

typedef struct OpenWatch OpenWatch;

/* For the directories that hold these files, which are paths from `root`. */
OpenWatch *open_watch_start(const char *root, const GPtrArray *files);

/*
 * Frees it, and answers the set of paths from the root. Reading Python's cache of a module counts
 * as opening its source. NULL if the kernel could not keep track.
 */
GHashTable *open_watch_finish(OpenWatch *watch);

#endif
