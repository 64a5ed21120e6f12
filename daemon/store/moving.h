/* What must change in a store that has been restored somewhere else. */
#ifndef WARPTREND_STORE_MOVING_H
#define WARPTREND_STORE_MOVING_H

#include "store/store.h"

/* Has commands rebuilt whose builds are not known to suit. With `are_all_foreign`, none does. */
bool store_doubt_builds(Store *store, bool are_all_foreign, GError **error);

/* The GPUs that campaigns, watches and schedules stay on: [{"id", "name": its model, or null}]. */
Json *store_list_used_cards(Store *store, GError **error);

/* Puts one card in another's place. Baselines move only to one of the same model. */
bool store_replace_card(Store *store, const Json *old, const Json *new, GError **error);

#endif
