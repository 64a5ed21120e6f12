/* A type of channel is one file, and a row in channel.c. */
#ifndef WARPTREND_NOTIFY_CHANNEL_TYPE_H
#define WARPTREND_NOTIFY_CHANNEL_TYPE_H

#include "notify/sending.h"

typedef struct {
    const char *name;
    const char *protocols;       /* of its "url": "http,https" */
    const char *kinds;           /* of the messages that it takes, or NULL for all */
    const char *const *required; /* the names of its settings, up to NULL */
    const char *const *optional;
    /* Like channel_find_mistake, for what is particular to the type. May be NULL. */
    char *(*find_mistake)(const Json *settings, GError **error);
    /* `transfer` is aimed at the channel's URL already. */
    SendOutcome (*send)(Transfer *transfer, const Json *settings, Json *message, Json *reached);
} ChannelType;

extern const ChannelType webhook_channel, slack_channel, email_channel, issue_channel;

#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif
