/* Brings what an older release stored to the spelling in which results enter now. */
#ifndef WARPTREND_STORE_RESPELLING_H
#define WARPTREND_STORE_RESPELLING_H

#include "store/store.h"

enum { FIRST_VERSION_WITH_ONE_SPELLING = 8 };

/* Series that become one are joined under the older id. It needs a transaction. */
bool store_respell(Store *store, GError **error);

/* Dates each run from the future as the one that arrived before it, and after none that arrived
 * later. It needs a transaction. */
bool store_redate_future(Store *store, GError **error);

#endif
