/* Compiles one source file, unless the cache has it. */
#ifndef WARPTREND_FRONTENDS_FILE_COMPILE_H
#define WARPTREND_FRONTENDS_FILE_COMPILE_H

#include "host/toolchain.h"
#include "host/workspace.h"

typedef struct {
    const char *directory; /* the compiler runs here */
    const char *file;      /* relative to it, so that a copy elsewhere has the same key */
    Language language;
    const GPtrArray *command; /* the compiler and its flags */
    const char *identity;     /* whatever else decides the output: versions, the CPU */
} Compilation;

/*
 * Answers {"object": its path} and, for CUDA, {"kernels", "code"} from kernel_info.h. If the source
 * is at fault, the error is G_IO_ERROR_INVALID_DATA with what the compiler wrote.
 */
Json *compile(Workspace *workspace, const Compilation *compilation, GError **error);

/* Runs a compiler or linker, with the same kind of error. Answers its stdout or its log. */
char *run_compiler(Workspace *workspace, const char *directory, const GPtrArray *command,
                   const char *const *more, bool wants_stdout, GError **error);

/* Writes a file in cache/KIND/, and answers its path there. */
char *cache_put(Workspace *workspace, GBytes *contents, const char *kind, const char *name,
                GError **error);

/* Keeps a library, and those beside it that it needs, as they are now, whatever later builds do to
 * them. Adds their paths to `copies`. */
bool cache_copy_library(Workspace *workspace, const char *path, GPtrArray *copies, GError **error);

/* Adds words that are separated by single blanks. */
void command_add_words(GPtrArray *command, const char *words);

/* The prerequisites in a rule that `-M` printed. */
GPtrArray *parse_dependencies(const char *rule);

#endif
