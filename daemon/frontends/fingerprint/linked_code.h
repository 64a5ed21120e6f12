/* Digests of a program or a shared library. */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_LINKED_CODE_H
#define WARPTREND_FRONTENDS_FINGERPRINT_LINKED_CODE_H

#include "frontends/fingerprint/elf_file.h"

/*
 * Of all but its debugging information. If the file holds the path `top`, which may be NULL, then
 * its addresses depend on the length of that. The digest is then only of an outline, which has its
 * kernels and the sizes of its functions, and proves nothing without its sources.
 */
char *linked_code_digest(const ElfFile *file, const char *top, bool *is_outline);

#endif
