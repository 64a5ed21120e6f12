/* Requests to a forge, with their paging, retries and rate limits. */
#ifndef WARPTREND_FORGES_REQUESTS_H
#define WARPTREND_FORGES_REQUESTS_H

#include "forges/address.h"

struct Forge {
    ForgeAddress address;
    char *token;
    char *ca_file;
    GCancellable *cancellable;
    int64_t quiet_until; /* on the monotonic clock */
    GHashTable *pages;   /* by URL: the last answers that had an ETag */
    size_t pages_size;
    Json *account; /* the token's, once it was asked for; empty if it may not ask */
};

/* A path is under the repository's, or under the API's if it starts with a slash. */

Json *forge_get(Forge *forge, GError **error, const char *path_format, ...) G_GNUC_PRINTF(3, 4);

/* The items of all pages. */
Json *forge_list(Forge *forge, GError **error, const char *path_format, ...) G_GNUC_PRINTF(3, 4);

/* For what does no harm if it arrives twice. */
Json *forge_write(Forge *forge, const char *method, Json *body, GError **error,
                  const char *path_format, ...) G_GNUC_PRINTF(5, 6);

/* After ERROR_UNAVAILABLE, it may have been made all the same. */
Json *forge_create(Forge *forge, const char *path, Json *body, GError **error);

enum { FORGE_ATTEMPTS = 3 };

/* Whether to try again after that many attempts, for which it waits first. It takes `*failure`. */
bool forge_tries_again(Forge *forge, int attempts, GError **failure, GError **error);

#endif
