/* The best configuration for each device and case, for a program to dispatch by. */
#ifndef WARPTREND_TUNING_TUNING_TABLE_H
#define WARPTREND_TUNING_TUNING_TABLE_H

#include "store/store.h"

/* {"benchmark", "variant", "rows": [{"device", "case", "configuration", "value", "tuning"}]}, from
 * a tuning and from those of the same source on other devices. */
Json *tuning_table(Store *store, int64_t id, GError **error);

/* The same as a header for C and C++. */
GString *tuning_table_header(const Json *table);

#endif
