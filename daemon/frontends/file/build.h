/* Builds a benchmark file into a shared object for the job's device. */
#ifndef WARPTREND_FRONTENDS_FILE_BUILD_H
#define WARPTREND_FRONTENDS_FILE_BUILD_H

#include "host/workspace.h"

typedef struct {
    const char *path;
    const Json *extra;      /* adds to the file's recipe */
    const Json *constants;  /* the values of macros, in place of any in its flags; may be NULL */
    bool needs_fingerprint; /* and so the members that file_contents.h describes */
    const char *top;        /* as in a Side */
} BuildRequest;

/*
 * The caller holds lock_for_building. Answers
 *   "library":     its path in the cache;
 *   "environment": the compilers and flags, to store with a run;
 *   "kernels":     by name, what ptxas said of each;
 *   "code":        a hash of all its GPU code, or null.
 */
Json *build_benchmark(Workspace *workspace, const BuildRequest *request, GError **error);

/* Whether an earlier build was made for the job's processor and kind of GPU. */
bool build_suits(const Workspace *workspace, const Json *build);

/* Whether the source is at fault; the message is then what the compiler wrote. */
bool is_build_error(const GError *error);

#endif
