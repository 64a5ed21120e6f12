/*
 * The daemon's side of the outbox. It lives on GLib's main context, and gives each attempt a
 * thread, one at a time for each channel.
 */
#ifndef WARPTREND_OUTBOX_SENDER_H
#define WARPTREND_OUTBOX_SENDER_H

#include "queue/queue.h"

typedef struct Sender Sender;

/* It sends nothing until it is configured. */
Sender *sender_start(const Queue *queue, GError **error);

/* Breaks off the attempts under way, which the next start repeats. */
void sender_stop(Sender *sender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sender, sender_stop)

/* Takes the channels of `config`, which is config_load's. After a failure it keeps the old ones. */
bool sender_configure(Sender *sender, Json *config, GError **error);

/* In any process. */
bool sender_is_running(const Queue *queue);

#endif
