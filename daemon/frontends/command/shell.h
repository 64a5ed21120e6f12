#ifndef WARPTREND_FRONTENDS_COMMAND_SHELL_H
#define WARPTREND_FRONTENDS_COMMAND_SHELL_H

#include "base/base.h"

/* The words that run a shell script so that a failure anywhere in it is its failure. */
char **shell_words(const char *script);

#endif
