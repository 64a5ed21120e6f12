/* What nvcc's by-products say about the kernels of one source file. */
#ifndef WARPTREND_FRONTENDS_FILE_KERNEL_INFO_H
#define WARPTREND_FRONTENDS_FILE_KERNEL_INFO_H

#include "base/base.h"

/* From the output of `-Xptxas -v`: by kernel name, {"registers", "spill_bytes", "shared_memory"}.
 */
Json *kernel_info_parse(const char *compiler_output);

/* The same output, less those lines. */
char *kernel_info_strip(const char *compiler_output);

/* A hash of a cubin's instructions and constants, without the line numbers and paths that differ
 * between two builds of the same code. NULL if it is not a cubin. */
char *kernel_info_hash_code(GBytes *cubin);

#endif
