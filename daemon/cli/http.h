#ifndef WARPTREND_CLI_HTTP_H
#define WARPTREND_CLI_HTTP_H

#include "base/base.h"

#include <stdio.h>

/* A POST if it has a `body` or an `upload`, and otherwise a GET. */
typedef struct {
    const char *url;
    const char *token;
    GBytes *body;       /* JSON */
    const char *upload; /* a file's path */
    FILE *sink;         /* for a successful answer, in place of memory */
} HttpRequest;

/* Any status is an answer. */
GBytes *http_request(const HttpRequest *request, unsigned *status, GError **error);

#endif
