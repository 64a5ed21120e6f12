/* What a program or a script may do with its project's files, as far as reading it shows. */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_ABILITIES_H
#define WARPTREND_FRONTENDS_FINGERPRINT_ABILITIES_H

#include "frontends/fingerprint/elf_file.h"

/* Each is a bit, and each function answers a set of them. */
enum {
    CAN_OPEN_FILES = 1 << 0,
    CAN_START_CODE = 1 << 1, /* or compile or import it, by a name that it works out */
    CAN_LIST_FILES = 1 << 2,
    CAN_READ_ALL = 1 << 3, /* by listing a directory that it does not name */
    CAN_READ_HISTORY = 1 << 4,
};

unsigned abilities_of_binary(const ElfFile *file);
unsigned abilities_of_c(const char *source);
unsigned abilities_of_python(const char *source);
unsigned abilities_of_shell(const char *script);

#endif
