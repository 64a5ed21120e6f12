/* The demo's tuning: the real search, on invented times. */
#ifndef WARPTREND_DATA_DEMO_TUNING_H
#define WARPTREND_DATA_DEMO_TUNING_H

#include "store/store.h"

bool demo_add_tuning(Store *store, const Json *script, GError **error);

#endif
