/* The data that a command's copies share with the original. */
#ifndef WARPTREND_FRONTENDS_COMMAND_SHARED_DATA_H
#define WARPTREND_FRONTENDS_COMMAND_SHARED_DATA_H

#include "frontends/command/program.h"

/* From the origin into the copy. */
bool shared_data_link(const Program *program, GError **error);

/* A hash of it; "" if there is none. */
char *shared_data_fingerprint(const Program *program, GError **error);

#endif
