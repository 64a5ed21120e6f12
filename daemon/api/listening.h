/* The socket that the server listens on. */
#ifndef WARPTREND_API_LISTENING_H
#define WARPTREND_API_LISTENING_H

#include "base/base.h"

typedef struct {
    int fd;
    char *host; /* as it was given */
    char *url;
    bool is_loopback;
} Listening;

/* `address` is HOST:PORT. The caller frees the texts. */
bool listening_open(const char *address, const char *scheme, Listening *listening, GError **error);

#endif
