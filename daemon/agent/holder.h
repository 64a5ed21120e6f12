/* An agent as the main process of an allocation, to which connections come and go. */
#ifndef WARPTREND_AGENT_HOLDER_H
#define WARPTREND_AGENT_HOLDER_H

#include "agent/agent.h"

/* Until SIGTERM, or until it has had neither a connection nor work for that many seconds. */
bool holder_run(Agent *agent, const char *name, double patience, GError **error);

/* Connects standard input and output to the holder of that name, on this machine. */
bool holder_join(const char *name, GError **error);

#endif
