/* Builds the libraries of a team's own CMake project, for a benchmark that links them. */
#ifndef WARPTREND_JOBS_CMAKE_H
#define WARPTREND_JOBS_CMAKE_H

#include "jobs/job.h"

typedef struct {
    const char *directory;    /* the benchmark's */
    const Json *words;        /* the project's directory, then its targets and CMake's options */
    const char *architecture; /* "sm_90", or NULL */
} CmakeBuild;

/* Answers {"libraries": copies in the cache, "includes"}. Errors are those of compile.h. */
Json *cmake_build(Job *job, const CmakeBuild *build, GError **error);

#endif
