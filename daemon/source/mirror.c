#include "source/mirror.h"

#include "base/files.h"
#include "host/reach.h"
#include "source/checkout.h"

static char *objects_path(const Mirror *mirror)
{
    g_autofree char *path = g_build_filename(mirror->directory, "objects.git", NULL);
    return g_canonicalize_filename(path, NULL);
}

static char *ask(const Mirror *mirror, const char *const *words, GError **error)
{
    g_autofree char *objects = objects_path(mirror);
    g_auto(Git) git = git_at(objects, mirror->cancellable);
    return git_text(&git, words, error);
}

static bool fetch(const Mirror *mirror, const char *refspec, GError **error)
{
    g_autofree char *objects = objects_path(mirror);
    g_auto(Git) git = git_at(objects, mirror->cancellable);
    git.seconds = GIT_TRANSFER_SECONDS;
    /* A partial clone on this machine has to fetch what it lacks before it can send it. */
    git_set_variable(&git, "GIT_NO_LAZY_FETCH", "0");
    g_autofree char *url = git_take_credentials(&git, mirror->url);
    return git_do(&git,
                  WORDS("fetch", "-q", "--no-tags", "--update-shallow", "--no-write-fetch-head",
                        "--", url, refspec),
                  error);
}

char *mirror_fetch(const Mirror *mirror, GError **error)
{
    g_autofree char *objects = objects_path(mirror);
    g_autofree char *tip = remote_tip(mirror->url, mirror->branch, mirror->cancellable, error);
    g_autofree char *refspec = g_strdup_printf("+refs/heads/%s:refs/heads/watched", mirror->branch);
    g_auto(ReachScope) scope = reach_grant(mirror->directory, ACCESS_WRITE);
    return tip && make_directory(mirror->directory, error) &&
                   repository_prepare(objects, tip, mirror->cancellable, error) &&
                   fetch(mirror, refspec, error)
               ? ask(mirror, WORDS("rev-parse", "--verify", "refs/heads/watched"), error)
               : NULL;
}

bool mirror_fetch_apart(const Mirror *mirror, const Mirror *lender, const char *commit,
                        GError **error)
{
    g_autofree char *objects = objects_path(mirror);
    g_autofree char *alternates = g_build_filename(objects, "objects/info/alternates", NULL);
    g_autofree char *lent = objects_path(lender);
    g_autofree char *line = g_strconcat(lent, "/objects\n", NULL);
    g_auto(ReachScope) scope = reach_grant(mirror->directory, ACCESS_WRITE);
    if (!g_regex_match_simple("^([0-9a-f]{40}|[0-9a-f]{64})\\z", commit, G_REGEX_RAW, 0)) {
        return fail(error, ERROR_INPUT, "a commit is fetched by its full id");
    }
    return make_directory(mirror->directory, error) &&
           repository_prepare(objects, commit, mirror->cancellable, error) &&
           g_file_set_contents(alternates, line, -1, error) && fetch(mirror, commit, error);
}

char *mirror_merge_base(const Mirror *mirror, const char *left, const char *right, GError **error)
{
    return ask(mirror, WORDS("merge-base", left, right), error);
}

char *mirror_find_commit(const Mirror *mirror, const char *commit, GError **error)
{
    g_autofree char *peeled = g_strconcat(commit, "^{commit}", NULL);
    return ask(mirror, WORDS("rev-parse", "-q", "--verify", "--end-of-options", peeled), error);
}

bool mirror_is_ancestor(const Mirror *mirror, const char *ancestor, const char *commit,
                        bool *is_ancestor, GError **error)
{
    g_autofree char *older = mirror_find_commit(mirror, ancestor, error);
    g_autofree char *newer = older ? mirror_find_commit(mirror, commit, error) : NULL;
    *is_ancestor = false;
    if (!newer || !*older || !*newer) {
        return newer != NULL;
    }
    g_autofree char *base = mirror_merge_base(mirror, older, newer, error);
    *is_ancestor = g_strcmp0(base, older) == 0;
    return base != NULL;
}

char *mirror_find_first_since(const Mirror *mirror, const char *tip, int64_t time, GError **error)
{
    g_autofree char *since = g_strdup_printf("--max-age=%" PRId64, MAX(time, 0) / G_USEC_PER_SEC);
    g_autofree char *lines =
        ask(mirror, WORDS("rev-list", "--first-parent", "--reverse", since, tip, "--"), error);
    return lines ? g_strndup(lines, strcspn(lines, "\n")) : NULL;
}

char *mirror_find_remote_name(const Mirror *mirror, const char *name, GError **error)
{
    /* An annotated tag is listed twice, and its second line has the commit. */
    g_autofree char *peeled = g_strconcat("refs/tags/", name, "^{}", NULL);
    g_autofree char *tag = g_strconcat("refs/tags/", name, NULL);
    g_autofree char *branch = g_strconcat("refs/heads/", name, NULL);
    g_auto(Git) git = git_in("/", mirror->cancellable);
    g_autofree char *url = git_take_credentials(&git, mirror->url);
    g_autofree char *lines =
        git_text(&git, WORDS("ls-remote", "--", url, branch, tag, peeled), error);
    const char *newline = lines ? strrchr(lines, '\n') : NULL;
    const char *last = newline ? newline + 1 : lines;
    return last ? g_strndup(last, strcspn(last, "\t")) : NULL;
}

char **mirror_list_commits(const Mirror *mirror, const char *from, const char *to, GError **error)
{
    g_autofree char *range = g_strconcat(from, "..", to, NULL);
    g_autofree char *lines =
        ask(mirror, WORDS("rev-list", "--first-parent", "--reverse", range, "--"), error);
    return lines ? g_strsplit(lines, "\n", -1) : NULL;
}

/* Git quotes a name that has a line break or another control character. */
static char **list_changed_files(const Mirror *mirror, const char *parent, const char *commit,
                                 GError **error)
{
    g_autofree char *objects = objects_path(mirror);
    g_auto(Git) git = git_at(objects, mirror->cancellable);
    git_configure(&git, "core.quotePath", "false");
    g_autofree char *text =
        git_text(&git, WORDS("diff-tree", "-r", "--name-only", parent, commit, "--"), error);
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? g_strsplit(valid, "\n", -1) : NULL;
}

Commit *mirror_describe(const Mirror *mirror, const char *commit, GError **error)
{
    g_autofree char *text = ask(
        mirror, WORDS("rev-list", "-1", "--encoding=UTF-8", "--format=%P%n%an%n%s%n", commit, "--"),
        error);
    g_auto(GStrv) lines = text ? g_strsplit(text, "\n", 4) : NULL;
    if (!lines || g_strv_length(lines) < 4) {
        return lines ? fail_null(error, ERROR_FAILED, "%s is not a commit", commit) : NULL;
    }
    g_autoptr(Commit) described = g_new(Commit, 1);
    *described = (Commit){
        .parent = *lines[1] ? g_strndup(lines[1], strcspn(lines[1], " ")) : NULL,
        .author = g_utf8_make_valid(lines[2], -1),
        .subject = g_utf8_make_valid(g_strchomp(lines[3]), -1),
    };
    if (described->parent) {
        described->files = list_changed_files(mirror, described->parent, commit, error);
    }
    return described->files || !described->parent ? g_steal_pointer(&described) : NULL;
}

void commit_free(Commit *commit)
{
    g_free(commit->subject);
    g_free(commit->author);
    g_free(commit->parent);
    g_strfreev(commit->files);
    g_free(commit);
}

bool mirror_check_out(const Mirror *mirror, const char *checkout, const char *commit,
                      GError **error)
{
    g_autofree char *objects = objects_path(mirror);
    g_autofree char *id = mirror_find_commit(mirror, commit, error);
    if (!id || !*id) {
        return id && fail(error, ERROR_FAILED, "the mirror has no commit %s", commit);
    }
    if (!make_directory(checkout, error)) {
        return false;
    }
    g_auto(ReachScope) scope = reach_grant(checkout, ACCESS_WRITE);
    const bool is_here =
        g_path_is_absolute(mirror->url) && g_file_test(mirror->url, G_FILE_TEST_IS_DIR);
    return checkout_make(&(Checkout){.directory = checkout,
                                     .commit = id,
                                     .mirror = objects,
                                     .original = is_here ? mirror->url : NULL,
                                     .url = is_here ? NULL : mirror->url,
                                     .cancellable = mirror->cancellable},
                         error);
}

/* The text before the tab in the line about a ref that starts with `prefix`, less that prefix. */
static char *ask_remote(const char *url, const char *ref, const char *prefix,
                        GCancellable *cancellable, GError **error)
{
    g_auto(Git) git = git_in("/", cancellable);
    g_autofree char *used = git_take_credentials(&git, url);
    g_autofree char *text =
        git_text(&git, WORDS("ls-remote", *prefix ? "--symref" : "--refs", "--", used, ref), error);
    g_auto(GStrv) lines = text ? g_strsplit(text, "\n", -1) : NULL;
    for (char **line = lines; line && *line; line++) {
        const char *tab = strchr(*line, '\t');
        if (tab && strcmp(tab + 1, ref) == 0 && g_str_has_prefix(*line, prefix)) {
            return g_strndup(*line + strlen(prefix), (gsize)(tab - *line) - strlen(prefix));
        }
    }
    return lines ? fail_null(error, ERROR_UNAVAILABLE, "the repository has no %s", ref) : NULL;
}

char *remote_tip(const char *url, const char *branch, GCancellable *cancellable, GError **error)
{
    g_autofree char *ref = g_strconcat("refs/heads/", branch, NULL);
    return ask_remote(url, ref, "", cancellable, error);
}

char *remote_default_branch(const char *url, GCancellable *cancellable, GError **error)
{
    return ask_remote(url, "HEAD", "ref: refs/heads/", cancellable, error);
}
