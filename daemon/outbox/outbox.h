/* Leaves messages for the daemon's sender, from any process or thread. */
#ifndef WARPTREND_OUTBOX_OUTBOX_H
#define WARPTREND_OUTBOX_OUTBOX_H

#include "queue/queue.h"
#include "store/outbox.h"

/*
 * `message` is as notify/message.h describes, and stays the caller's. It goes to the channels that
 * want it now, not to later ones; a second with the same key is ignored. This may be inside a
 * transaction. Call queue_wake once that is committed.
 */
bool outbox_add(Store *store, Json *message, GError **error);

/* After a change to a regression, has its issues closed or reopened to match. As for outbox_add. */
bool outbox_follow_regression(Store *store, int64_t id, GError **error);

/* After results were removed, closes the issues of the regressions that went with them. */
bool outbox_follow_removal(const Queue *queue, Store *store, GError **error);

/* Has the daemon send a test to one channel, or with NULL to all. Answers the message. */
Json *outbox_add_test(const Queue *queue, Store *store, const char *channel, GError **error);

/*
 * Each says how many deliveries it changed, and fails if one message has none to change. Those that
 * are sent again get a whole new lifetime.
 */
bool outbox_resend(const Queue *queue, Store *store, const DeliveryChoice *choice, int64_t *count,
                   GError **error);
bool outbox_dismiss(Store *store, const DeliveryChoice *choice, int64_t *count, GError **error);

/* Whether the list `channels` has one of that name, or with NULL any. */
bool outbox_check_channel(const Json *channels, const char *name, GError **error);

#endif
