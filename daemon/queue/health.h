/* Sets aside a GPU that does not answer after a kill, until it does again. */
#ifndef WARPTREND_QUEUE_HEALTH_H
#define WARPTREND_QUEUE_HEALTH_H

#include "store/store.h"

/* Probes it, and records and announces a change. Fails if it is unwell. Wake the queue afterwards.
 */
bool health_probe(Store *store, const char *uuid, GError **error);

/* The same, but only if it is set aside. */
bool health_review(Store *store, const char *uuid, GError **error);

/* Who tells people; the layer above has the outbox. */
typedef bool (*HealthAnnouncer)(Store *store, Json *message, GError **error);
void health_set_announcer(HealthAnnouncer announcer);

#endif
