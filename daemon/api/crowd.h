/* Makes room for new connections by dropping those that have kept us waiting longest. */
#ifndef WARPTREND_API_CROWD_H
#define WARPTREND_API_CROWD_H

#include "base/base.h"

#include <microhttpd.h>

typedef struct Crowd Crowd;

Crowd *crowd_new(unsigned room);
void crowd_free(Crowd *crowd);

/* For MHD_OPTION_NOTIFY_CONNECTION, with the crowd as its context. */
void crowd_notify(void *context, struct MHD_Connection *connection, void **state,
                  enum MHD_ConnectionNotificationCode code);

/* Sends it to the back of the line. While we are working for it, it is not dropped at all. */
void crowd_touch(Crowd *crowd, struct MHD_Connection *connection, bool is_working);

#endif
