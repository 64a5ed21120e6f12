#ifndef WARPTREND_CAMPAIGN_TREE_DIFF_H
#define WARPTREND_CAMPAIGN_TREE_DIFF_H

#include "host/workspace.h"
#include "store/store.h"

/* {"diff": unified and cut at 1 MiB, "lines_added", "lines_removed"} between two stored trees. */
Json *tree_diff(const Workspace *workspace, Store *store, const Json *before, const Json *after,
                GError **error);

#endif
