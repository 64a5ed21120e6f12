/* Builds the libraries of a team's own CMake project, for a benchmark that links them. */
#ifndef WARPTREND_FRONTENDS_FILE_CMAKE_H
#define WARPTREND_FRONTENDS_FILE_CMAKE_H

#include "host/workspace.h"

typedef struct {
    const char *directory;    /* the benchmark's */
    const Json *words;        /* the project's directory, then its targets and CMake's options */
    const char *architecture; /* "sm_90", or NULL */
} CmakeBuild;

/* Adds to `libraries` copies of the targets and of the libraries that they depend on, and to
 * `includes` their include directories. Errors are those of compile.h. */
bool cmake_build(Workspace *workspace, const CmakeBuild *build, GPtrArray *libraries,
                 Json *includes, GError **error);

#endif
