/* What people add to a campaign's log. Each takes a request's body, and answers the campaign. */
#ifndef WARPTREND_CAMPAIGN_CAMPAIGN_EVENTS_H
#define WARPTREND_CAMPAIGN_CAMPAIGN_EVENTS_H

#include "store/store.h"

Json *campaign_review(Store *store, const char *name, const char *attempt, Json *body,
                      GError **error);
Json *campaign_approve(Store *store, const char *name, const char *attempt, Json *body,
                       GError **error);
Json *campaign_note(Store *store, const char *name, Json *body, GError **error);
Json *campaign_extend(Store *store, const char *name, Json *body, GError **error);

#endif
