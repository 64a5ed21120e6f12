/* Users' text in a forge's Markdown. */
#ifndef WARPTREND_FORGES_TEXT_H
#define WARPTREND_FORGES_TEXT_H

#include "base/base.h"

/*
 * One line that reads as the text does, and mentions, links and commands nothing. Forges look for
 * @names and #numbers after they have read backslashes, so such words become code.
 */
char *forge_quote(const char *text);

/* A fenced block, with its line end. */
char *forge_quote_block(const char *text);

/* `label` is Markdown, and is answered as it is if `url` is NULL. */
char *forge_link(const char *label, const char *url);

#endif
