/* The options that several commands share, and the parts of a job's request that they become. */
#ifndef WARPTREND_CLI_REQUESTS_H
#define WARPTREND_CLI_REQUESTS_H

#include "cli/command.h"

/* Their keys begin with "job.", and so they make up the options' member "job". */
extern const Option measuring_options[];
extern const Option comparing_options[];
extern const Option build_options[];

/* How a command's results are read, and how a directory is built, tested and run. */
extern const Option result_options[];
extern const Option directory_options[];

/* A request of that kind, with what the options gave. */
Json *request_new(const Invocation *invocation, const char *kind, GError **error);

/* The build options, with their paths made to start at the directory of the benchmark `path`. */
Json *request_build_options(const Invocation *invocation, const char *path);

/* Sets "benchmark" or, to upload a file, "source" and "revision"; and "build". */
bool request_set_benchmark(Json *request, const Invocation *invocation, const char *argument,
                           GError **error);

/*
 * Makes a request, or a side of one, mean the file or directory at an absolute path: by that path,
 * or as a snapshot if `uploads`. A directory's command is the one in `spec`, over the options'.
 */
bool request_set_path(Json *spec, const Invocation *invocation, const char *path, bool uploads,
                      GError **error);

/* Queues a job, shows its log, and answers its result. */
Json *request_await(const Invocation *invocation, Json *request, GError **error);

#endif
