/* The comment line that fixes a variant's axes: `// warptrend: tuned = matmul/tiled TILE=64`. */
#ifndef WARPTREND_SOURCE_TUNED_LINE_H
#define WARPTREND_SOURCE_TUNED_LINE_H

#include "base/base.h"

/* {BENCHMARK: {VARIANT: {AXIS: text}}}, from the lines of a C, CUDA or Python file. */
Json *tuned_lines_read(const char *path, GError **error);

/* The line for a file of that name. `variant` is BENCHMARK/VARIANT. */
char *tuned_line_for(const char *file, const char *variant, const Json *values);

/* A file's contents, with that line in place of the variant's earlier ones, or else at the end. */
GBytes *tuned_line_insert(GBytes *contents, const char *variant, const char *line);

#endif
