/* The token that every write over HTTP needs: admin.token in the data directory. */
#ifndef WARPTREND_API_TOKEN_H
#define WARPTREND_API_TOKEN_H

#include "base/base.h"

char *token_read(const char *data_directory, GError **error);

/* Writes a new one if there is none. */
char *token_ensure(const char *data_directory, GError **error);

/* `header` is an Authorization header's value, or NULL. */
bool token_authorizes(const char *token, const char *header);

#endif
