/* What a run loaded, as Python and the dynamic linker tell it when they are asked to. */
#ifndef WARPTREND_FRONTENDS_COMMAND_LOADED_CODE_H
#define WARPTREND_FRONTENDS_COMMAND_LOADED_CODE_H

#include "base/base.h"

typedef enum { CODE_MODULE, CODE_LIBRARY, CODE_PROGRAM } CodeKind;

typedef struct {
    CodeKind kind;
    char *name; /* "work" for Python's work.sub, "libwork.so" for libwork.so.2 */
    char *path; /* as the process gave it, so maybe a relative one, or a program's bare name */
} LoadedCode;

/* Takes over an environment, and asks them. They answer on stderr. */
char **loaded_code_ask(char **environment);

/*
 * From the output of a run in `directory`. Python's standard library is left out, and so are the
 * libraries that only programs from elsewhere were linked with.
 */
GPtrArray *loaded_code_read(const char *output, const char *directory);

/* The name of a shared library's file without its version, or NULL for another file. */
char *library_name(const char *path);

#endif
