/* Our own copy of one branch of a repository, and checkouts of its commits. */
#ifndef WARPTREND_SOURCE_MIRROR_H
#define WARPTREND_SOURCE_MIRROR_H

#include "base/base.h"

/* It borrows its members. Only one thread or process at a time may use a directory. */
typedef struct {
    const char *directory; /* holds objects.git */
    const char *url;       /* or an absolute path */
    const char *branch;
    GCancellable *cancellable; /* may be NULL */
} Mirror;

/* Answers the branch's tip. Commits that were fetched before stay, even after a force-push. */
char *mirror_fetch(const Mirror *mirror, GError **error);

/*
 * Makes a new mirror that borrows the objects of `lender`, and fetches one commit into it by its
 * full id, wherever the remote's refs are by now. The lender is only read.
 */
bool mirror_fetch_apart(const Mirror *mirror, const Mirror *lender, const char *commit,
                        GError **error);

/* The last commit that both have, or "" if they have none. */
char *mirror_merge_base(const Mirror *mirror, const char *left, const char *right, GError **error);

/* A commit is its own ancestor. One that the mirror does not have is nobody's. */
bool mirror_is_ancestor(const Mirror *mirror, const char *ancestor, const char *commit,
                        bool *is_ancestor, GError **error);

/* The full id, or "" if the mirror does not have it. */
char *mirror_find_commit(const Mirror *mirror, const char *commit, GError **error);

/* The oldest commit from that time on, along the first parents of `tip`; "" without one. */
char *mirror_find_first_since(const Mirror *mirror, const char *tip, int64_t time, GError **error);

/* The commit that a tag or branch of that name has at the remote, or "". */
char *mirror_find_remote_name(const Mirror *mirror, const char *name, GError **error);

/* The commits after `from` up to `to`, along first parents, oldest first. */
char **mirror_list_commits(const Mirror *mirror, const char *from, const char *to, GError **error);

typedef struct {
    char *subject;
    char *author;
    char *parent; /* the first, or NULL */
    char **files; /* that differ from that parent's; NULL without one */
} Commit;

Commit *mirror_describe(const Mirror *mirror, const char *commit, GError **error);

void commit_free(Commit *commit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commit, commit_free)

/*
 * Makes `checkout` a working tree of a commit, with its submodules and large files. What a build
 * left there stays.
 */
bool mirror_check_out(const Mirror *mirror, const char *checkout, const char *commit,
                      GError **error);

/* These ask the remote, and need no mirror. */
char *remote_tip(const char *url, const char *branch, GCancellable *cancellable, GError **error);
char *remote_default_branch(const char *url, GCancellable *cancellable, GError **error);

#endif
