/* Stored source, and checkpoints. */
#ifndef WARPTREND_STORE_CHECKPOINTS_H
#define WARPTREND_STORE_CHECKPOINTS_H

#include "store/store.h"

/* Answers its hash. */
char *store_put_blob(Store *store, GBytes *contents, GError **error);
GBytes *store_get_blob(Store *store, const char *hash, GError **error);

/* A checkpoint is {"id", "tree", "spec", "directory", "build"}; the last two may be null. */
bool store_add_checkpoint(Store *store, const Json *checkpoint, int64_t *id, GError **error);
Json *store_get_checkpoint(Store *store, int64_t id, GError **error);

/* Campaigns' kept attempts and watches' baselines: {"id", "time", "text", "commit", "run"}. 0 and
 * NULL match all. */
Json *store_list_checkpoints(Store *store, int64_t id, const char *project, const char *benchmark,
                             GError **error);

#endif
