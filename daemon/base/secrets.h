/* Secrets that are kept in files and environment variables. No error quotes one. */
#ifndef WARPTREND_BASE_SECRETS_H
#define WARPTREND_BASE_SECRETS_H

#include "base/base.h"

/* Each answers one line of text, without the white space around it. */
char *secret_from_file(const char *path, GError **error);

/* The name must start with WARPTREND_SECRET_, so that every process knows to hide it. */
char *secret_from_variable(const char *name, GError **error);

/* Whether a text holds a secret. One too short to tell from chance must be the whole text. */
bool secret_is_in(const char *text, const char *secret);

/* For a secret that came in a variable of another name. It may be NULL, and must stay valid. Only
 * the main thread calls this. */
void secret_hide(const char *secret);

/* Ours, less those variables, WARPTREND_TOKEN, and any that holds a hidden secret. */
char **environment_without_secrets(void);

#endif
