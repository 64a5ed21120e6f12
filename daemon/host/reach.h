/*
 * Which files a job may reach: whatever its user can, less what is hidden, plus what the thread
 * that works for it has been granted. confinement.h has the kernel hold its children to that.
 */
#ifndef WARPTREND_HOST_REACH_H
#define WARPTREND_HOST_REACH_H

#include "base/base.h"

typedef enum { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE } Access;

/* ---- For the whole process. Paths are absolute, and need not exist yet. ---- */

void reach_hide(const char *path);

/* What the daemon of that directory last published. */
bool reach_hide_published(const char *data_directory, GError **error);

/* So that commands without a daemon hide the daemon's secrets too. */
bool reach_publish(const char *data_directory, GError **error);

/* All that is hidden, as a list of paths. */
Json *reach_list_hidden(void);

/* ---- For this thread, until the end of a scope ---- */

typedef struct Grant Grant;
typedef Grant *ReachScope;

/* To an existing directory. With a NULL path nothing changes. */
ReachScope reach_grant(const char *path, Access access);

/* To a directory that is also the place for temporary files. */
ReachScope reach_grant_scratch(const char *directory);
const char *reach_scratch(void); /* or NULL */

/* Lets children keep the capabilities that the driver asks of whoever reads hardware counters. */
ReachScope reach_grant_profiling(bool is_granted);
bool reach_includes_profiling(void);

/* All that the thread has been granted now, so that a later scope can have just that again. */
Grant *reach_save(void);
ReachScope reach_restore(Grant *saved);
void grant_release(Grant *grant);

void reach_leave(const ReachScope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReachScope, reach_leave)

/* ---- What comes of them ---- */

/* It holds for all under its path, down to the next rule. Where none holds, all is writable. */
typedef struct {
    char *path; /* exists, and has no links in it */
    Access access;
    bool is_directory;
} Rule;

/* Parents come before what is in them, and each rule differs from the one above it. */
GPtrArray *reach_rules(GError **error);
Access rules_access(const GPtrArray *rules, const char *real_path);
Access rules_least_access_under(const GPtrArray *rules, const char *real_path);

/* Whether something under a directory is less than writable. */
bool reach_has_limits_under(const char *directory);

/*
 * For what we do ourselves at a path that a job named, or where it may have left a link.
 * reach_open answers a descriptor to read a regular file by, or -1.
 */
bool reach_check(const char *path, Access access, GError **error);
int reach_open(const char *path, GError **error);
GBytes *reach_read(const char *path, GError **error);

/* The same, ended by a NUL; and its SHA-256, in hexadecimal. */
char *reach_read_text(const char *path, GError **error);
char *reach_hash(const char *path, GError **error);

#endif
