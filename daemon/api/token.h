/* Tokens and their roles. admin.token and run.token are files; named ones are in the store. */
#ifndef WARPTREND_API_TOKEN_H
#define WARPTREND_API_TOKEN_H

#include "store/store.h"

/* Each may do what those before it may. */
typedef enum { ROLE_NONE, ROLE_READ, ROLE_SUBMIT, ROLE_RUN, ROLE_ADMIN, ROLES } Role;

extern const char *const role_names[ROLES];

typedef struct Tokens Tokens;

char *token_new(GError **error);
char *token_hash(const char *token);

char *token_read(const char *data_directory, Role role, GError **error);

/* Writes those that are not there yet. */
Tokens *tokens_load(const char *data_directory, GError **error);
void tokens_free(Tokens *tokens);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tokens, tokens_free)

/* `header` is an Authorization header's value, or NULL. */
Role tokens_role(const Tokens *tokens, const char *header);
Role token_role_in_store(Store *store, const char *header);

/* NULL unless it offers a named token. */
char *token_name_in_store(Store *store, const char *header);

#endif
