/* Asks remotes for their tips on threads of its own, and wakes the queue with each answer. */
#ifndef WARPTREND_WATCH_TIP_POLLER_H
#define WARPTREND_WATCH_TIP_POLLER_H

#include "queue/queue.h"

typedef struct TipPoller TipPoller;

typedef struct {
    const char *commit; /* NULL until there is an answer; valid until the next call */
    bool has_failed;
    int64_t asked;
} Tip;

TipPoller *tip_poller_new(const Queue *queue);
void tip_poller_free(TipPoller *poller);

/* The last answer. Asks again if that is older than `max_age` microseconds. */
Tip tip_poller_ask(TipPoller *poller, const Json *watch, int64_t max_age);

/* Has the next call ask again. */
void tip_poller_forget(TipPoller *poller, const Json *watch);

#endif
