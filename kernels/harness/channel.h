/* The worker's end of its conversation with the daemon: one JSON object a line, each way. */
#ifndef WARPTREND_HARNESS_CHANNEL_H
#define WARPTREND_HARNESS_CHANNEL_H

#include "base/json.h"

/* Descriptors that the daemon passes. The two files are memory that it shares between workers. */
enum { CHANNEL_FD = 3, INPUTS_FD = 4, OUTPUTS_FD = 5 };

/* NULL once the daemon has hung up. */
Json *channel_receive(void);
void channel_send(Json *message);

/* Renews the daemon's deadline, so that it bounds one call and not a whole measurement. */
void channel_keep_alive(void);

#endif
