/*
 * Gates one watch's pull requests: learns of them from the forge, queues their jobs and reports.
 * All that it must remember is in the store, so any step may be cut short and done again.
 */
#ifndef WARPTREND_GATE_GATEKEEPER_H
#define WARPTREND_GATE_GATEKEEPER_H

#include "forges/forge.h"
#include "queue/queue.h"

/* It borrows its members. */
typedef struct {
    const Queue *queue;
    Store *store;
    Forge *forge;
    const char *watch;
    const char *public_url; /* may be NULL */
    int64_t interval;       /* between polls, in microseconds */

    /* Its own; start them at zero. */
    int64_t last_asked; /* the head whose approvals it last looked at */
    bool is_up_to_date; /* the last poll got through */
} Gatekeeper;

/* Asks the forge what has changed, and does all that is due. A failure that concerns one pull
 * request holds up no other, and the first is answered. */
bool gatekeeper_poll(Gatekeeper *keeper, GError **error);

/* Between polls: reports the jobs that have ended. What has failed waits for the next poll. */
bool gatekeeper_report(Gatekeeper *keeper, GError **error);

#endif
