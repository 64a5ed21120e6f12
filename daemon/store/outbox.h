/* Messages, and the state of each one's delivery to each channel. */
#ifndef WARPTREND_STORE_OUTBOX_H
#define WARPTREND_STORE_OUTBOX_H

#include "store/store.h"

/* Replaces the channels. Of each, only "name", "type", "projects" and "kinds" are stored. */
bool store_set_channels(Store *store, const Json *channels, GError **error);

/* With the counts of their deliveries. */
Json *store_list_channels(Store *store, GError **error);

/*
 * {"channel", "pending", "failed"} for each channel that is configured or has any. Tests and what
 * was dismissed do not count as undelivered.
 */
Json *store_count_undelivered(Store *store, const char *project, GError **error);

/*
 * Adds it with a delivery to each channel that wants it, or to `only_channel` if that is not NULL.
 * Every channel wants a test, and an issue's only what a watch has confirmed. `id` is 0 if there is
 * a message with its key already.
 */
bool store_add_message(Store *store, Json *message, const char *only_channel, int64_t expires,
                       int64_t *id, GError **error);

/* With their "deliveries"; newest first. */
Json *store_get_message(Store *store, int64_t id, GError **error);
Json *store_list_messages(Store *store, bool only_undelivered, const char *project, Page page,
                          GError **error);

/* For each channel with pending deliveries: {"channel", "due" or null if it is gone, "expires"}. */
Json *store_list_backlogs(Store *store, GError **error);

/*
 * A list of at most one {"id" of the message, "message", "streak", "reached", "is_test"}. It is the
 * oldest, but those that keep failing take turns behind the rest. For an issue it also has the
 * "standing" of the message's regression now: its "state", which is open, fixed, accepted,
 * dismissed or removed, and the "author" and "note" of its last change.
 */
Json *store_find_due_delivery(Store *store, const char *channel, int64_t now, GError **error);

typedef struct {
    int64_t message;
    const char *channel;
    const char *state;
    const char *problem; /* may be NULL */
    Json *reached;       /* as channel_send left it */
    int64_t due;         /* if it is still pending */
    int64_t quiet_until; /* for the whole channel, or 0 */
} AttemptRecord;

bool store_record_attempt(Store *store, const AttemptRecord *record, GError **error);

/* Makes the regression's alert due again for each issue that lags behind its standing. */
bool store_requeue_issues(Store *store, int64_t regression, int64_t expires, GError **error);
bool store_requeue_all_issues(Store *store, int64_t expires, GError **error);

/* Fails the channel's pending deliveries whose time is up, and answers a list of their "message".
 */
Json *store_expire_deliveries(Store *store, const char *channel, int64_t now, GError **error);

/* Ends the pause of every pending delivery, but no channel's quiet. */
bool store_hasten_deliveries(Store *store, GError **error);

/* Forgets its quiet and its refusals: what is undelivered and has time left starts anew. */
bool store_reopen_channel(Store *store, const char *channel, GError **error);

/* A message's deliveries that are not sent, or with 0 all the undelivered that have failed. */
typedef struct {
    int64_t message;
    const char *channel; /* NULL for any */
} DeliveryChoice;

/* Makes them due now, unless their channel is gone. */
bool store_requeue_deliveries(Store *store, const DeliveryChoice *choice, int64_t expires,
                              int64_t *count, GError **error);
bool store_dismiss_deliveries(Store *store, const DeliveryChoice *choice, int64_t *count,
                              GError **error);

#endif
