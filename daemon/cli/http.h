#ifndef WARPTREND_CLI_HTTP_H
#define WARPTREND_CLI_HTTP_H

#include "base/base.h"

/* A POST of JSON if there is a `body`, and otherwise a GET. Any status is an answer. */
GBytes *http_request(const char *url, GBytes *body, const char *token, unsigned *status,
                     GError **error);

#endif
