/* Secrets that are kept in files and environment variables. No error quotes one. */
#ifndef WARPTREND_BASE_SECRETS_H
#define WARPTREND_BASE_SECRETS_H

#include "base/base.h"

/* Each answers one line of text, without the white space around it. */
char *secret_from_file(const char *path, GError **error);

/* The name must start with WARPTREND_SECRET_, so that every process knows to hide it. */
char *secret_from_variable(const char *name, GError **error);

/* Ours, less those variables and WARPTREND_TOKEN. */
char **environment_without_secrets(void);

#endif
