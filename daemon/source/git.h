/* Asks the git program, by argv and never through a shell. */
#ifndef WARPTREND_SOURCE_GIT_H
#define WARPTREND_SOURCE_GIT_H

#include "base/fields.h"

/* Runs git in a directory with the words up to NULL. Answers its output, less the last newline. */
char *git(const char *directory, GError **error, ...) G_GNUC_NULL_TERMINATED;

/* The members of a run document that git_describe gives. */
extern const Field revision_fields[];

/* Where a file or directory stands in git: {"commit", "branch", "commit_time", "order_time",
 * "purpose"}, a trial if the tree differs from the commit. Outside git, an empty object. */
Json *git_describe(const char *path);

/* The commit that a branch, tag or other revision means. */
char *git_resolve(const char *directory, const char *ref, GError **error);

/* With its submodules. Files that git does not track, such as a build's, stay. */
bool git_check_out(const char *clone, const char *commit, GError **error);

/* Checks the repository of `path` out at `ref` into the empty directory `clone`, and leaves the
 * original alone. Answers the same path there. */
char *git_export(const char *path, const char *ref, const char *clone, GError **error);

/* For what talks to a remote: it asks for no password, and its error quotes none. */
char *git_remotely(const char *directory, const char *const *words, GCancellable *cancellable,
                   GError **error);

/* A text without the user names and passwords of the URLs in it. */
char *git_redact(const char *text);

#endif
