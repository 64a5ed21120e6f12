/* A backup is a tar file of the database, the checkpoints' builds, watches' clones and timelines.
 */
#ifndef WARPTREND_DATA_BACKUP_H
#define WARPTREND_DATA_BACKUP_H

#include "store/store.h"

/* Replaces `path` once the new file is whole. */
bool backup_write(Store *store, const char *data_directory, const char *path, GError **error);

/* Into a data directory that has no database. All but the database goes to `files`. */
bool backup_restore(const char *path, const char *data_directory, const char *files,
                    GError **error);

#endif
