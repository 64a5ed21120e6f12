/* Waits for jobs, showing their logs on stderr. */
#ifndef WARPTREND_CLI_FOLLOW_H
#define WARPTREND_CLI_FOLLOW_H

#include "cli/client.h"

/* Answers the same jobs, finished. SIGINT and SIGTERM cancel them, which is an error. */
Json *follow_jobs(Client *client, const Json *jobs, GError **error);

/* The result of one job, which must succeed. Takes over `job`, which may be NULL after an error. */
Json *follow_job(Client *client, Json *job, GError **error);

/* A failure's reason, less the lines that it quotes from a log that has been shown. */
char *follow_trim_reason(const char *reason);

/* False, with the job's error, unless it is done. */
bool job_succeeded(const Json *job, GError **error);

#endif
