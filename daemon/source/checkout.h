/* Working trees of our own, with their submodules and large files. */
#ifndef WARPTREND_SOURCE_CHECKOUT_H
#define WARPTREND_SOURCE_CHECKOUT_H

#include "source/git_process.h"

/* Objects are borrowed from `mirror` and `original`, which are only read, and else fetched. */
typedef struct Checkout {
    const char *directory;
    const char *commit;   /* its full id */
    const char *mirror;   /* a bare repository of ours, or NULL */
    const char *original; /* the user's repository, if it is on this machine */
    const char *url;      /* NULL for the original's remote */
    GCancellable *cancellable;
    const struct Checkout *parent; /* of a submodule */
} Checkout;

/* The directory may be absent, empty or an earlier checkout, whose untracked files stay. */
bool checkout_make(const Checkout *checkout, GError **error);

/* Fails if a file under git's directory is a Git LFS pointer in place of its contents. */
bool check_large_files(const Git *git, GError **error);

/* "origin", or else the first remote's name, or "" if there is none. */
char *main_remote(const Git *git, GError **error);

/* Creates or repairs our own repository, whose ids are as long as `commit`, after any crash. */
bool repository_prepare(const char *git_directory, const char *commit, GCancellable *cancellable,
                        GError **error);

#endif
