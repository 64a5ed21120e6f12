/* A stored snapshot: the same object, with {"hash", "executable"} for each file's contents. */
#ifndef WARPTREND_JOBS_TREE_H
#define WARPTREND_JOBS_TREE_H

#include "store/store.h"

/* Equal snapshots give trees that print the same. */
Json *tree_store(Store *store, const Json *snapshot, GError **error);

/* The snapshot again. `only` lists the paths to take, or is NULL for all. */
Json *tree_load(Store *store, const Json *tree, const Json *only, GError **error);

/* `base`, with the paths that `editable` covers as they are in `changed`. */
Json *tree_overlay(const Json *base, const Json *changed, const Json *editable);

#endif
