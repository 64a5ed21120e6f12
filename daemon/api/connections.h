/* Makes room for new connections by dropping those that have kept us waiting longest. */
#ifndef WARPTREND_API_CONNECTIONS_H
#define WARPTREND_API_CONNECTIONS_H

#include "base/base.h"

#include <microhttpd.h>

typedef struct Connections Connections;

Connections *connections_new(unsigned room);
void connections_free(Connections *connections);

/* For MHD_OPTION_NOTIFY_CONNECTION, with the connections as its context. */
void connections_notify(void *context, struct MHD_Connection *connection, void **state,
                        enum MHD_ConnectionNotificationCode code);

/* Sends it to the back of the line. While we are working for it, it is not dropped at all. */
void connections_touch(Connections *connections, struct MHD_Connection *connection,
                       bool is_working);

#endif
