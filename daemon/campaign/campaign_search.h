/* What has been tried or noted before, in any campaign. */
#ifndef WARPTREND_CAMPAIGN_CAMPAIGN_SEARCH_H
#define WARPTREND_CAMPAIGN_CAMPAIGN_SEARCH_H

#include "store/store.h"

/* A page of attempts. The first also has the "notes" that belong to none. `words` may be NULL. */
Json *campaign_search(Store *store, const char *words, Page page, GError **error);

#endif
