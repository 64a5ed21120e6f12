/* What part a file of a project may have in a run, as far as its name and its place tell. */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_FILE_KIND_H
#define WARPTREND_FRONTENDS_FINGERPRINT_FILE_KIND_H

#include "base/base.h"

#include <sys/stat.h>

/* Each is a bit, for sets of them. */
typedef enum {
    FILE_DATA = 1 << 0, /* whatever is none of the others */
    FILE_LINK = 1 << 1,
    FILE_DOCUMENT = 1 << 2, /* for people, or for their editors and their CI */
    FILE_SOURCE = 1 << 3,   /* C, C++ or CUDA */
    FILE_PYTHON = 1 << 4,
    FILE_BUILD_INPUT = 1 << 5, /* a makefile, a shell script, or the like */
    FILE_OBJECT = 1 << 6,      /* or a static library */
    FILE_PROGRAM = 1 << 7,
    FILE_LIBRARY = 1 << 8,
    FILE_DIRECTORY = 1 << 9,
    FILE_INSTALLATION = 1 << 10, /* a directory that a package manager fills */
    FILE_BY_PRODUCT = 1 << 11,   /* a build tool's notes to itself */
} FileKind;

/* `name` is its path from the top of the project. */
FileKind file_kind_of(const char *top, const char *name, const struct stat *status);

#endif
