/* Links a benchmark's objects and libraries into one shared object. */
#ifndef WARPTREND_FRONTENDS_FILE_LINK_H
#define WARPTREND_FRONTENDS_FILE_LINK_H

#include "host/workspace.h"

typedef struct {
    const char *directory; /* the linker runs here */
    const Json *recipe;
    GPtrArray *objects;
    GPtrArray *library_files;   /* absolute paths; a static one ends in .a */
    GPtrArray *named_libraries; /* for -l */
    const GPtrArray *nvcc_flags;
    bool has_cxx;
    bool has_cuda;
} Link;

/* Answers its path in the cache. Errors are those of compile.h. */
char *link_benchmark(Workspace *workspace, const Link *link, GError **error);

#endif
