/* Finds benchmark files: the bundled ones, and those of a repository. */
#ifndef WARPTREND_SOURCE_SUITE_H
#define WARPTREND_SOURCE_SUITE_H

#include "base/base.h"

char **suite_list(void);

/* NULL if none has that name. */
char *suite_path(const char *name);

/* The file that a request's "benchmark" means: an absolute path, or a bundled one's name. */
char *suite_find(const char *benchmark, GError **error);

/* The files under a directory, in a commit or for NULL in the working tree, that define a benchmark
 * whose name matches an extended regular expression. */
char **benchmark_files_in(const char *directory, const char *commit, const char *name,
                          GError **error);

#endif
