/* Four months of invented history, for looking around. daemon/data/demo.json is its script. */
#ifndef WARPTREND_DATA_DEMO_H
#define WARPTREND_DATA_DEMO_H

#include "store/store.h"

/* The store must be empty. It is marked as synthetic for good. */
bool demo_fill(Store *store, GError **error);

#endif
