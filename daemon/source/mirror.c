#include "source/mirror.h"

#include "base/files.h"
#include "source/git.h"

static char *objects_path(const Mirror *mirror)
{
    return g_build_filename(mirror->directory, "objects.git", NULL);
}

char *mirror_fetch(const Mirror *mirror, GError **error)
{
    GCancellable *cancellable = mirror->cancellable;
    g_autofree char *objects = objects_path(mirror);
    g_autofree char *refspec = g_strdup_printf("+refs/heads/%s:refs/heads/watched", mirror->branch);
    g_autofree char *made = make_directory(objects, error)
                                ? git(objects, cancellable, error, "init", "-q", "--bare", NULL)
                                : NULL;
    g_autofree char *fetched =
        made ? git(objects, cancellable, error, "-c", "gc.auto=0", "-c", "maintenance.auto=false",
                   "fetch", "-q", "--no-tags", "--", mirror->url, refspec, NULL)
             : NULL;
    return fetched ? git_resolve(objects, "refs/heads/watched", cancellable, error) : NULL;
}

bool mirror_is_ancestor(const Mirror *mirror, const char *ancestor, const char *commit,
                        bool *is_ancestor, GError **error)
{
    g_autofree char *objects = objects_path(mirror);
    g_autofree char *said = git(objects, mirror->cancellable, NULL, "merge-base", "--is-ancestor",
                                ancestor, commit, NULL);
    *is_ancestor = said != NULL;
    return !g_cancellable_set_error_if_cancelled(mirror->cancellable, error);
}

char **mirror_list_commits(const Mirror *mirror, const char *from, const char *to, GError **error)
{
    g_autofree char *objects = objects_path(mirror);
    g_autofree char *range = g_strconcat(from, "..", to, NULL);
    g_autofree char *lines = git(objects, mirror->cancellable, error, "rev-list", "--first-parent",
                                 "--reverse", range, "--", NULL);
    return lines ? g_strsplit(lines, "\n", -1) : NULL;
}

Commit *mirror_describe(const Mirror *mirror, const char *commit, GError **error)
{
    g_autofree char *objects = objects_path(mirror);
    g_autofree char *text = git(objects, mirror->cancellable, error, "log", "-1",
                                "--format=%P%n%an%n%s", commit, "--", NULL);
    if (!text) {
        return NULL;
    }
    g_auto(GStrv) lines = g_strsplit(text, "\n", 3);
    Commit *described = g_new(Commit, 1);
    *described = (Commit){
        .parent = *lines[0] ? g_strndup(lines[0], strcspn(lines[0], " ")) : NULL,
        .author = g_utf8_make_valid(lines[1], -1),
        .subject = g_utf8_make_valid(lines[2], -1),
    };
    return described;
}

void commit_free(Commit *commit)
{
    g_free(commit->subject);
    g_free(commit->author);
    g_free(commit->parent);
    g_free(commit);
}

bool mirror_check_out(const Mirror *mirror, const char *checkout, const char *commit,
                      GError **error)
{
    GCancellable *cancellable = mirror->cancellable;
    g_autofree char *objects = objects_path(mirror);
    g_autofree char *marker = g_build_filename(checkout, ".git", NULL);
    g_autofree char *cloned = g_file_test(marker, G_FILE_TEST_EXISTS)
                                  ? g_strdup("")
                                  : git(objects, cancellable, error, "clone", "-q", "--shared",
                                        "--no-checkout", "--", objects, checkout, NULL);
    g_autofree char *set = cloned ? git(checkout, cancellable, error, "config", "--",
                                        "remote.origin.url", mirror->url, NULL)
                                  : NULL;
    g_autofree char *stale_lock = g_build_filename(marker, "index.lock", NULL);
    remove_tree(stale_lock);
    return set && git_check_out(checkout, commit, cancellable, error);
}

char *remote_tip(const char *url, const char *branch, GCancellable *cancellable, GError **error)
{
    g_autofree char *ref = g_strconcat("refs/heads/", branch, NULL);
    g_autofree char *line = git("/", cancellable, error, "ls-remote", "--", url, ref, NULL);
    if (line && !*line) {
        return fail_null(error, ERROR_NOT_FOUND, "the repository has no branch %s", branch);
    }
    return line ? g_strndup(line, strcspn(line, "\t")) : NULL;
}

char *remote_default_branch(const char *url, GCancellable *cancellable, GError **error)
{
    const char *prefix = "ref: refs/heads/";
    g_autofree char *lines =
        git("/", cancellable, error, "ls-remote", "--symref", "--", url, "HEAD", NULL);
    if (lines && !g_str_has_prefix(lines, prefix)) {
        return fail_null(error, ERROR_NOT_FOUND, "the repository has no default branch");
    }
    return lines ? g_strndup(lines + strlen(prefix), strcspn(lines, "\t") - strlen(prefix)) : NULL;
}
