/*
 * The ways to reach people. A channel is {"name", "type", "projects" or null for all, "kinds",
 * "settings"}. Its settings hold secrets, which no error or outcome repeats.
 */
#ifndef WARPTREND_NOTIFY_CHANNEL_H
#define WARPTREND_NOTIFY_CHANNEL_H

#include "base/base.h"

typedef enum { SEND_DONE, SEND_TRY_AGAIN, SEND_REFUSED } SendStatus;

typedef struct {
    SendStatus status;
    int64_t retry_after; /* the seconds of quiet that the receiver asked for, or 0 */
    char problem[256];   /* empty if there was none */
} SendOutcome;

/* NULL if the channel is sound. Otherwise sets `error`, and answers the setting at fault. */
char *channel_find_mistake(const Json *channel, GError **error);

/* One attempt, which blocks. `message` is message_accept's, with its links resolved. */
SendOutcome channel_send(const Json *channel, Json *message, GCancellable *cancellable);

#endif
