#ifndef WARPTREND_CAMPAIGN_CAMPAIGN_REPORT_H
#define WARPTREND_CAMPAIGN_CAMPAIGN_REPORT_H

#include "store/store.h"

/* From what is stored: its "final" is null until the best has been compared with the baseline. */
Json *campaign_report(Store *store, const char *name, GError **error);

GString *campaign_report_markdown(const Json *report);

#endif
