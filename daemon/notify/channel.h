/*
 * The ways to reach people. A channel is {"name", "type", "projects" or null for all, "kinds",
 * "settings"}. Its settings hold secrets, which no error or outcome repeats.
 */
#ifndef WARPTREND_NOTIFY_CHANNEL_H
#define WARPTREND_NOTIFY_CHANNEL_H

#include "base/base.h"

typedef enum {
    SEND_DONE,
    SEND_TRY_AGAIN,
    SEND_REFUSED, /* the receiver says that it is gone for good */
} SendStatus;

typedef struct {
    SendStatus status;
    int64_t retry_after; /* the seconds that the receiver asked to wait, or 0 */
    bool is_overloaded;  /* that wait is for every message, and not for this one alone */
    char problem[1024];  /* empty if there was none */
} SendOutcome;

/* NULL if the channel is sound. Otherwise sets `error`, and answers the setting at fault. */
char *channel_find_mistake(const Json *channel, GError **error);

/* The kinds of message that a sound channel can take, between spaces. */
const char *channel_kinds(const Json *channel);

/*
 * One attempt, which blocks. `message` is message_accept's, with its links resolved. A channel with
 * several recipients leaves out those in the list `reached`, and adds to it those who get it now.
 * For an issue, the message also has the "standing" of its regression, as store/outbox.h tells.
 */
SendOutcome channel_send(const Json *channel, Json *message, Json *reached,
                         GCancellable *cancellable);

#endif
