#ifndef WARPTREND_SOURCE_DIRECTORY_SNAPSHOT_H
#define WARPTREND_SOURCE_DIRECTORY_SNAPSHOT_H

#include "base/base.h"

/*
 * A snapshot of a command's source: the directory, less what git ignores, what builds leave, the
 * command's artifacts and shared data, and the data directory. `only`, if it is not NULL, lists the
 * paths or glob patterns to take.
 */
Json *snapshot_directory(const char *directory, const Json *command, const Json *only,
                         const char *data_directory, GError **error);

#endif
