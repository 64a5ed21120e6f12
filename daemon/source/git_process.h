/* Runs the git program so that the user's hooks and output settings change no answer. */
#ifndef WARPTREND_SOURCE_GIT_PROCESS_H
#define WARPTREND_SOURCE_GIT_PROCESS_H

#include "base/base.h"

enum { GIT_SECONDS = 600, GIT_TRANSFER_SECONDS = 3600 };

typedef struct {
    const char *directory;
    GCancellable *cancellable;
    char **environment;
    double seconds; /* for each call */
} Git;

/* In whichever repository holds the directory. */
Git git_in(const char *directory, GCancellable *cancellable);

/* In the repository that is at this very directory, bare or not, and never in one around it. */
Git git_at(const char *directory, GCancellable *cancellable);

void git_clear(Git *git);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Git, git_clear)

/* Each holds for the calls that follow, and is written to no file. */
void git_set_variable(Git *git, const char *name, const char *value);
void git_configure(Git *git, const char *key, const char *value);

/* Answers the URL to give git instead. One for HTTP leaves its credentials in the environment,
 * since measured code can read the command lines of other jobs. */
char *git_take_credentials(Git *git, const char *url);

bool git_do(const Git *git, const char *const *words, GError **error);

/* The output, less its last newline. Exit code 1 with no complaint is git's "none", and no error.
 */
char *git_text(const Git *git, const char *const *words, GError **error);

/* The same for a command that ends each item with a NUL. */
char **git_list(const Git *git, const char *const *words, GError **error);

#endif
