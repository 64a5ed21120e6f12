/*
 * Which devices a watch wants. Each of its `names` (cpu, gpu, an index or a UUID; `all` is spelt
 * out) stays on the device that it first got, and a card that vanishes is wanted until another
 * takes its place.
 */
#ifndef WARPTREND_WATCH_PLACEMENT_H
#define WARPTREND_WATCH_PLACEMENT_H

#include "store/store.h"

/* Before it is queued: lets go of the devices that were dropped or replaced. */
bool placement_review(Store *store, const Json *watch, const Json *names, GError **error);

/* After it is queued: sets its "wanted_devices". */
bool placement_publish(Store *store, const Json *watch, const Json *names, GError **error);

/* Whether it still wants a device that it has run on. It does not rely on "wanted_devices", which a
 * night may read before they are set, and which nothing but a daemon keeps up to date. */
bool placement_wants(Store *store, const Json *watch, const char *id, bool *wants, GError **error);

#endif
