/*
 * Asks the git program, by argv, and never changes a user's index, refs or tree. `cancellable` may
 * be NULL. An error gives git's own reason, less any credentials.
 */
#ifndef WARPTREND_SOURCE_GIT_H
#define WARPTREND_SOURCE_GIT_H

#include "base/fields.h"

/* Where a file or directory stands in git. */
typedef struct {
    char *commit; /* NULL outside git and before the first commit, and then nothing else is set */
    char *branch; /* NULL if HEAD is detached */
    int64_t commit_time; /* in seconds */
    double order_time;   /* the same, but never earlier than an ancestor's */
    bool is_clean;       /* git tracks the path, and the tree is as it was committed */
} Revision;

/* A checkout that git refuses is an error, and so is an LFS pointer in the directory. */
Revision *git_describe(const char *path, GCancellable *cancellable, GError **error);

void revision_free(Revision *revision);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Revision, revision_free)

/* The members of a run document that revision_fields lists: none for NULL, or outside git. */
Json *revision_to_json(const Revision *revision);
extern const Field revision_fields[];

/* The top of the working tree that holds a directory. Outside git, ERROR_NOT_FOUND. */
char *git_top(const char *directory, GCancellable *cancellable, GError **error);

/* The commit that a branch, tag or other revision means. */
char *git_resolve(const char *directory, const char *ref, GCancellable *cancellable,
                  GError **error);

/* The commit at which HEAD left `ref`. A shallow clone is deepened until it shows that. */
char *git_merge_base(const char *directory, const char *ref, GCancellable *cancellable,
                     GError **error);

/* Whether a commit has a file or directory. `path` is absolute, or relative to `directory`. */
bool git_has_path(const char *directory, const char *commit, const char *path, bool *has_path,
                  GCancellable *cancellable, GError **error);

/*
 * The text files under `directory` whose names match one of `globs`, such as "*.c", and which have
 * a line that matches an extended regular expression. They are those of a commit, or for NULL the
 * tracked files of the working tree. The paths are relative to `directory`; there may be none.
 */
char **git_grep(const char *directory, const char *commit, const char *const *globs,
                const char *pattern, GCancellable *cancellable, GError **error);

/*
 * Checks the repository of `path` out at `ref` into the empty directory `clone`. Answers the same
 * path there, or ERROR_NOT_FOUND if the commit lacks it.
 */
char *git_export(const char *path, const char *ref, const char *clone, GCancellable *cancellable,
                 GError **error);

/* What git ignores under a directory, relative to it; a directory's name ends in a slash. */
char **git_list_ignored(const char *directory, GCancellable *cancellable, GError **error);

/* Starts no process. */
bool git_is_branch_name(const char *name);

/* A text without the user names and passwords of the URLs in it. */
char *git_redact(const char *text);

#endif
