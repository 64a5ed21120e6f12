/* The directories that asv and Criterion keep their results in. */
#ifndef WARPTREND_FORMATS_DIRECTORY_H
#define WARPTREND_FORMATS_DIRECTORY_H

#include "base/base.h"

/* Writes the files that hold its results one after the other, as import_read takes them. */
bool directory_join(const char *path, GOutputStream *output, GError **error);

#endif
