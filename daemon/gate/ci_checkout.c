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
                "the job is for commit %.7s, but has checked out %.7s, which is not that or a "
                "merge of it",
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
    g_auto(Git) git = git_in(".", NULL);
    g_auto(GStrv) settings = git_list(&git, WORDS("config", "--list", "-z"), error);
    for (char **setting = settings; job->forge.token && setting && *setting; setting++) {
        if (holds_token(*setting, job->forge.token)) {
            return fail(error, ERROR_INPUT,
                        "git's settings hold the token, where measured code could read it: check "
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

/* A runner's copy of the branch may be left from an earlier job, and an event may name an earlier
 * commit than the branch has. The later of the two is right. */
static bool is_branch_later(const Git *git, const char *branch, const char *target)
{
    return !target || git_do(git, WORDS("merge-base", "--is-ancestor", target, branch), NULL);
}

char *ci_checkout_find_base(const CiJob *job, GError **error)
{
    g_auto(Git) git = git_in(".", NULL);
    g_auto(GStrv) parents = list_parents(&git, error);
    if (!parents) {
        return NULL;
    }
    if (g_strv_length(parents) == 2 && strcmp(parents[1], job->head) == 0) {
        return fetch(&git, parents[0], error);
    }
    g_autofree char *branch =
        job->target_branch ? g_strconcat("origin/", job->target_branch, NULL) : NULL;
    if (branch && is_branch_later(&git, branch, job->target)) {
        return g_steal_pointer(&branch);
    }
    return job->target ? fetch(&git, job->target, error)
                       : fail_null(error, ERROR_INPUT,
                                   "gate needs --base REF, since this job is for no pull request");
}
