/* The user that a daemon's builds and benchmarks run as, if it is not the daemon's own. */
#ifndef WARPTREND_HOST_JOB_USER_H
#define WARPTREND_HOST_JOB_USER_H

#include "base/base.h"

#include <sys/types.h>

/* Once, before any job. It needs root, gives the user `files`, and closes `data` to others. */
bool job_user_set(const char *name, const char *files, const char *data, GError **error);

/* Until the end of its scope, this thread reaches only the files that the user can. */
typedef bool JobUserScope;
JobUserScope job_user_enter(void);
void job_user_leave(const JobUserScope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobUserScope, job_user_leave)

/* Ours, if jobs have no user of their own. */
uid_t job_user_id(void);

/* Between fork and exec. */
bool job_user_become(void);

/* Takes over `environment`, and answers it with the user's name and home. */
char **job_user_environment(char **environment);

#endif
