/*
 * What people are told:
 *   {"key": unique; "kind"; "project": optional; "title": one line; "lines": [paragraphs of plain
 *    text]; "command": optional; "links": [{"label", "path": from the dashboard's root}];
 *    "data": any JSON, for webhooks}
 */
#ifndef WARPTREND_NOTIFY_MESSAGE_H
#define WARPTREND_NOTIFY_MESSAGE_H

#include "base/base.h"

#define MESSAGE_KINDS "regression improvement machine failure missing fixed digest test"

/* A checked copy in valid UTF-8, with every member, and with "uuid" and "time" added. */
Json *message_accept(Json *message, GError **error);

/* Gives each link a "url", which is null without a `public_url`. */
void message_resolve_links(Json *message, const char *public_url);

Json *message_new_test(void);

#endif
