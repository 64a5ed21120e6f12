/* How a directory is built, tested and run as a benchmark. docs/programs.md defines it. */
#ifndef WARPTREND_FRONTENDS_COMMAND_COMMAND_SPEC_H
#define WARPTREND_FRONTENDS_COMMAND_COMMAND_SPEC_H

#include "base/fields.h"

#define MANIFEST_NAME "warptrend.yaml"

extern const Field command_fields[];

/* The directory's manifest, if it has one, under the members of `given`, which may be NULL. */
Json *command_spec_read(const char *directory, const Json *given, GError **error);

/* NULL, and no error, if the command has no pattern. */
GRegex *command_spec_pattern(const Json *command, GError **error);

#endif
