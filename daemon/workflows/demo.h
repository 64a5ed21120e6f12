/* Four months of invented history, for looking around. daemon/workflows/demo.json is its script. */
#ifndef WARPTREND_WORKFLOWS_DEMO_H
#define WARPTREND_WORKFLOWS_DEMO_H

#include "store/store.h"

/* The store must be empty. It is marked as synthetic for good. */
bool demo_fill(Store *store, GError **error);

#endif
