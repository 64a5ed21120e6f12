#include "gate/ci_checkout.h"

#include "base/secrets.h"
#include "source/checkout.h"
#include "source/git.h"

/* From the commit itself, since a shallow clone says that its last one has none. */
static char **list_parents(const Git *git, GError **error)
{
    g_autofree char *commit = git_text(git, WORDS("cat-file", "commit", "HEAD"), error);
    if (!commit) {
        return NULL;
    }
    g_auto(GStrv) lines = g_strsplit(commit, "\n", -1);
    g_autoptr(GStrvBuilder) parents = g_strv_builder_new();
    for (char **line = lines; *line && **line; line++) {
        if (g_str_has_prefix(*line, "parent ")) {
            g_strv_builder_add(parents, *line + strlen("parent "));
        }
    }
    return g_strv_builder_end(parents);
}

bool ci_checkout_check_head(const CiJob *job, GError **error)
{
    g_auto(Git) git = git_in(".", NULL);
    g_autofree char *commit = git_resolve(".", "HEAD", NULL, error);
    g_auto(GStrv) parents = commit ? list_parents(&git, error) : NULL;
    if (!parents) {
        return false;
    }
    const bool is_merge =
        g_strv_length(parents) > 1 && g_strv_contains((const char *const *)parents, job->head);
    return is_merge || strcmp(commit, job->head) == 0 || g_strcmp0(commit, job->merged) == 0 ||
           fail(error, ERROR_INPUT,
                "the head is %.7s, but the job has checked out %.7s, which is not that or a merge "
                "of it; check out the head itself",
                job->head, commit);
}

/* actions/checkout leaves it in a header, as base64. */
static bool holds_token(const char *setting, const char *token)
{
    const char *last_word = strrchr(setting, ' ');
    gsize size = 0;
    g_autofree guchar *bytes = g_base64_decode(last_word ? last_word + 1 : "", &size);
    g_autofree char *decoded = g_strndup((const char *)bytes, size);
    return secret_is_in(setting, token) || (decoded && secret_is_in(decoded, token));
}

bool ci_checkout_check_token(const CiJob *job, GError **error)
{
    if (!job->is_from_fork) {
        return true;
    }
    g_auto(Git) git = git_in(".", NULL);
    g_auto(GStrv) settings = git_list(&git, WORDS("config", "--list", "-z"), error);
    for (char **setting = settings; job->forge.token && setting && *setting; setting++) {
        if (holds_token(*setting, job->forge.token)) {
            return fail(error, ERROR_INPUT,
                        "git's settings hold the token, where a fork's code could read it: check "
                        "out with `persist-credentials: false` and `fetch-depth: 0`");
        }
    }
    return settings != NULL;
}

static bool has_commit(const char *revision)
{
    g_autofree char *commit = git_resolve(".", revision, NULL, NULL);
    return commit != NULL;
}

/* By its id, so that no branch moves. A shallow clone stays one, and git_merge_base deepens it. */
static char *fetch(const Git *git, const char *commit, GError **error)
{
    if (has_commit(commit)) {
        return g_strdup(commit);
    }
    g_autofree char *remote = main_remote(git, error);
    g_autofree char *is_shallow =
        remote ? git_text(git, WORDS("rev-parse", "--is-shallow-repository"), error) : NULL;
    const char *depth = g_strcmp0(is_shallow, "true") == 0 ? "--depth=1" : "-q";
    if (!is_shallow || !git_do(git,
                               WORDS("fetch", "-q", "--no-tags", "--no-write-fetch-head", depth,
                                     "--", remote, commit),
                               error)) {
        g_prefix_error(error,
                       "cannot fetch the base, %.7s, so check out the whole history: ", commit);
        return NULL;
    }
    return g_strdup(commit);
}

static bool is_ancestor(const Git *git, const char *commit, const char *branch)
{
    return git_do(git, WORDS("merge-base", "--is-ancestor", commit, branch), NULL);
}

/* A runner's copy of the branch may be left from an earlier job, and an event may name an earlier
 * commit than the branch has. The later of the two is right, unless the head has been merged into
 * it since, and would pass against itself. */
static bool is_branch_better(const Git *git, const char *branch, const CiJob *job)
{
    if (!job->target) {
        return has_commit(branch);
    }
    return is_ancestor(git, job->target, branch) && !is_ancestor(git, "HEAD", branch);
}

/* For a branch that the checkout has no remote's copy of. */
static char *fetch_branch(const Git *git, const char *name, GError **error)
{
    g_autofree char *ref = g_strconcat("refs/heads/", name, NULL);
    g_autofree char *remote = main_remote(git, error);
    if (!remote || !*remote) {
        return remote ? g_steal_pointer(&ref) : NULL;
    }
    g_autofree char *line = git_text(git, WORDS("ls-remote", "--", remote, ref), error);
    if (!line) {
        g_prefix_error(error, "cannot find the branch %s, so check out the whole history: ", name);
        return NULL;
    }
    g_autofree char *tip = g_strndup(line, strcspn(line, "\t"));
    return forge_is_commit(tip)
               ? fetch(git, tip, error)
               : fail_null(error, ERROR_INPUT, "%s has no branch %s", remote, name);
}

char *ci_checkout_find_base(const CiJob *job, GError **error)
{
    g_auto(Git) git = git_in(".", NULL);
    g_auto(GStrv) parents = list_parents(&git, error);
    if (!parents) {
        return NULL;
    }
    if (g_strv_length(parents) == 2 && g_strcmp0(parents[1], job->head) == 0) {
        return fetch(&git, parents[0], error);
    }
    g_autofree char *branch =
        job->target_branch ? g_strconcat("origin/", job->target_branch, NULL) : NULL;
    if (branch && is_branch_better(&git, branch, job)) {
        return g_steal_pointer(&branch);
    }
    if (job->target) {
        return fetch(&git, job->target, error);
    }
    return branch ? fetch_branch(&git, job->target_branch, error)
                  : fail_null(error, ERROR_INPUT,
                              "gate needs --base REF, since the job names no target branch");
}
