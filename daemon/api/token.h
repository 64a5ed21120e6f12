/* The tokens that writes need: admin.token and run.token in the data directory. */
#ifndef WARPTREND_API_TOKEN_H
#define WARPTREND_API_TOKEN_H

#include "base/base.h"

/* Each may do what those before it may. */
typedef enum { ROLE_NONE, ROLE_RUN, ROLE_ADMIN, ROLES } Role;

typedef struct Tokens Tokens;

char *token_read(const char *data_directory, Role role, GError **error);

/* Writes those that are not there yet. */
Tokens *tokens_load(const char *data_directory, GError **error);
void tokens_free(Tokens *tokens);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tokens, tokens_free)

/* `header` is an Authorization header's value, or NULL. */
Role tokens_role(const Tokens *tokens, const char *header);

#endif
