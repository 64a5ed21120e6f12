/* Where a request's benchmark file is: bundled, at a path on this host, or uploaded. */
#ifndef WARPTREND_SOURCE_SOURCE_H
#define WARPTREND_SOURCE_SOURCE_H

#include "queue/job.h"

/* The bundled benchmarks' names. */
char **suite_list(void);

/* NULL if none has that name. */
char *suite_path(const char *name);

/* Checks the request's "benchmark" or "source", and answers the file's name without extension. */
char *source_accept(const Json *request, GError **error);

/* The file's path; an upload is written into the job's directory. */
char *source_open(Job *job, const Json *request, GError **error);

/* As git_describe. An upload brings its own "revision", and a bundled benchmark has none. */
Json *source_revision(const Json *request);

#endif
