/* The files that a text, or the strings of a program, may be naming. */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_MENTIONS_H
#define WARPTREND_FRONTENDS_FINGERPRINT_MENTIONS_H

#include "base/base.h"

/*
 * A mention is "NAME" for a file, "NAME/" for all in a directory, "*.SUFFIX" for all with a suffix,
 * or "NAME.py" for each identifier, which may be a module's.
 */
typedef void (*MentionListener)(void *listener, const char *mention);

/* In code a path ends with its string. With `is_unquoted`, as in a shell, it ends at a blank too.
 */
void mentions_find(const char *text, size_t size, bool is_unquoted, MentionListener tell,
                   void *listener);

/* Those that would mean a file or a directory. `name` is its path. */
GPtrArray *mentions_of(const char *name, bool is_directory);

#endif
