/* The library files that a benchmark's recipe names, as opposed to those that the linker finds. */
#ifndef WARPTREND_SOURCE_LIBRARIES_H
#define WARPTREND_SOURCE_LIBRARIES_H

#include "base/base.h"

/* Whether a word of "libraries" is the path of a file, and not a name for -l. */
bool library_is_path(const char *word);

/*
 * The file that a word of "libraries" means: itself, or what one of the recipe's -L directories has
 * under that name. A relative answer starts at `directory`. NULL leaves it to the linker.
 */
char *library_find(const char *directory, const Json *recipe, const char *word);

/* Whether an object or library has a section, symbol or dependency of that name. */
bool library_mentions(const char *path, const char *name);

/* Notes its hash in `seen`. One library has several names, and two others may each bring a copy. */
bool library_is_new(GHashTable *seen, const char *path);

/* A library's absolute path, then those of the shared libraries beside it that it needs. */
GPtrArray *library_gather(const char *path);

#endif
