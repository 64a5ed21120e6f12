/* The far side of an executor. It measures what it is sent, and has no database and no token. */
#ifndef WARPTREND_AGENT_AGENT_H
#define WARPTREND_AGENT_AGENT_H

#include "agent/step.h"

typedef struct {
    bool keeps_measuring; /* when its connection is lost, for the next one to collect */
    Step *step;           /* the one in flight, or NULL */
    int64_t left_gpu;     /* a workspace's, from one step to the next */
} Agent;

/* One connection, until it ends. executors/exchange.h has its turns. */
void agent_serve(Agent *agent, ConduitEnds ends);

/* Ends the step in flight. */
void agent_clear(Agent *agent);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Agent, agent_clear)

#endif
