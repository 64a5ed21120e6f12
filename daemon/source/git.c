#include "source/git.h"

#include "host/child.h"

const Field revision_fields[] = {
    {.name = "commit", .type = FIELD_NAME},
    {.name = "branch", .type = FIELD_NAME},
    {.name = "commit_time", .type = FIELD_NUMBER, .max = 1e11},
    {.name = "order_time", .type = FIELD_NUMBER, .max = 1e11},
    {.name = "purpose", .type = FIELD_CHOICE, .choices = "track trial"},
    {0},
};

char *git(const char *directory, GCancellable *cancellable, GError **error, ...)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "env", "GIT_TERMINAL_PROMPT=0", "git", "--no-optional-locks",
                            "--literal-pathspecs", NULL);
    va_list words;
    va_start(words, error);
    for (char *word; (word = va_arg(words, char *));) {
        g_strv_builder_add(builder, word);
    }
    va_end(words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(GError) failure = NULL;
    GString *output = child_output((const char *const *)argv, directory, cancellable, &failure);
    if (!output) {
        g_autofree char *message = git_redact(failure->message);
        g_set_error_literal(error, failure->domain, failure->code, message);
        return NULL;
    }
    g_string_truncate(output, output->len - g_str_has_suffix(output->str, "\n"));
    return g_string_free(output, false);
}

/*
 * A commit's time can be earlier than its parent's. The latest time among its ancestors cannot, and
 * a microsecond for each of them breaks the ties, so this order agrees with ancestry.
 */
static void set_times(Revision *revision, const char *history)
{
    int64_t latest = 0;
    int64_t count = 0;
    for (const char *line = history; *line; count++) {
        latest = MAX(latest, g_ascii_strtoll(line, NULL, 10));
        line = strchrnul(line, '\n');
        line += *line != '\0';
    }
    revision->commit_time = g_ascii_strtoll(history, NULL, 10);
    revision->order_time = (double)latest + (double)count * 1e-6;
}

Revision *git_describe(const char *path, GCancellable *cancellable, GError **error)
{
    const bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *directory = is_directory ? g_strdup(path) : g_path_get_dirname(path);
    g_autofree char *name = is_directory ? g_strdup(".") : g_path_get_basename(path);
    g_autoptr(Revision) revision = g_new0(Revision, 1);
    revision->commit = git(directory, cancellable, NULL, "rev-parse", "--verify", "HEAD", NULL);
    if (!revision->commit) {
        return g_steal_pointer(&revision);
    }
    g_autofree char *branch = git(directory, cancellable, error, "branch", "--show-current", NULL);
    g_autofree char *history = branch ? git(directory, cancellable, error, "rev-list",
                                            "--timestamp", revision->commit, "--", NULL)
                                      : NULL;
    g_autofree char *changes =
        history ? git(directory, cancellable, error, "status", "--porcelain", "-uno", NULL) : NULL;
    g_autofree char *tracked =
        changes ? git(directory, cancellable, error, "ls-files", "--", name, NULL) : NULL;
    if (!tracked) {
        return NULL;
    }
    revision->branch = *branch && g_utf8_validate(branch, -1, NULL) ? g_strdup(branch) : NULL;
    revision->is_clean = !*changes && *tracked;
    set_times(revision, history);
    return g_steal_pointer(&revision);
}

void revision_free(Revision *revision)
{
    g_free(revision->commit);
    g_free(revision->branch);
    g_free(revision);
}

Json *revision_to_json(const Revision *revision)
{
    Json *members = json_object_new_object();
    if (revision && revision->commit) {
        json_set_text(members, "commit", revision->commit);
        json_set_text(members, "branch", revision->branch);
        json_set_int(members, "commit_time", revision->commit_time);
        json_set_number(members, "order_time", revision->order_time);
        json_set_text(members, "purpose", revision->is_clean ? "track" : "trial");
    }
    return members;
}

char *git_top(const char *directory, GCancellable *cancellable, GError **error)
{
    char *top = git(directory, cancellable, NULL, "rev-parse", "--show-toplevel", NULL);
    return top ? top
               : fail_null(error, ERROR_NOT_FOUND, "%s is not in a git repository", directory);
}

char *git_merge_base(const char *directory, const char *ref, GCancellable *cancellable,
                     GError **error)
{
    g_autofree char *tip = git_resolve(directory, ref, cancellable, error);
    char *base = tip ? git(directory, cancellable, NULL, "merge-base", tip, "HEAD", NULL) : NULL;
    return base || !tip ? base
                        : fail_null(error, ERROR_INPUT,
                                    "HEAD and %s have no common commit; a shallow clone needs `git "
                                    "fetch --unshallow`",
                                    ref);
}

bool git_has_path(const char *directory, const char *commit, const char *path, bool *has_path,
                  GCancellable *cancellable, GError **error)
{
    g_autofree char *listed =
        git(directory, cancellable, error, "ls-tree", commit, "--", path, NULL);
    *has_path = listed && *listed;
    return listed != NULL;
}

char **git_grep(const char *directory, const char *commit, const char *const *globs,
                const char *pattern, GCancellable *cancellable, GError **error)
{
    g_autofree char *found = git(directory, cancellable, NULL, "-c", "core.quotePath=false", "grep",
                                 "-lIE", "-e", pattern, commit, NULL);
    g_auto(GStrv) lines = g_strsplit(found ? found : "", "\n", -1);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **line = lines; *line; line++) {
        for (const char *const *glob = globs; *glob; glob++) {
            if (g_pattern_match_simple(*glob, *line)) {
                g_strv_builder_add(names, *line + (commit ? strlen(commit) + strlen(":") : 0));
                break;
            }
        }
    }
    return g_cancellable_set_error_if_cancelled(cancellable, error) ? NULL
                                                                    : g_strv_builder_end(names);
}

static char *existing_directory_of(const char *path)
{
    char *directory = g_strdup(path);
    while (!g_file_test(directory, G_FILE_TEST_IS_DIR)) {
        char *parent = g_path_get_dirname(directory);
        g_free(directory);
        directory = parent;
    }
    return directory;
}

char *git_resolve(const char *directory, const char *ref, GCancellable *cancellable, GError **error)
{
    g_autofree char *wanted = g_strconcat(ref, "^{commit}", NULL);
    char *commit = git(directory, cancellable, NULL, "rev-parse", "--verify", "--end-of-options",
                       wanted, NULL);
    return commit ? commit
                  : fail_null(error, ERROR_INPUT, "git knows no revision \"%s\" in %s", ref,
                              directory);
}

bool git_check_out(const char *clone, const char *commit, GCancellable *cancellable, GError **error)
{
    g_autofree char *modules = g_build_filename(clone, ".gitmodules", NULL);
    g_autofree char *done =
        git(clone, cancellable, error, "checkout", "-q", "--force", "--detach", commit, NULL);
    if (!done || !g_file_test(modules, G_FILE_TEST_EXISTS)) {
        return done != NULL;
    }
    g_autofree char *updated = git(clone, cancellable, error, "submodule", "update", "-q", "--init",
                                   "--recursive", "--force", NULL);
    return updated != NULL;
}

char *git_export(const char *path, const char *ref, const char *clone, GCancellable *cancellable,
                 GError **error)
{
    g_autofree char *directory = existing_directory_of(path);
    g_autofree char *commit = git_resolve(directory, ref, cancellable, error);
    g_autofree char *top =
        commit ? git(directory, cancellable, error, "rev-parse", "--show-toplevel", NULL) : NULL;
    g_autofree char *prefix =
        top ? git(directory, cancellable, error, "rev-parse", "--show-prefix", NULL) : NULL;
    g_autofree char *cloned = prefix ? git(top, cancellable, error, "clone", "-q", "--shared",
                                           "--no-checkout", "--", top, clone, NULL)
                                     : NULL;
    if (!cloned || !git_check_out(clone, commit, cancellable, error)) {
        return NULL;
    }
    g_autofree char *joined = g_build_filename(clone, prefix, path + strlen(directory), NULL);
    return g_file_test(joined, G_FILE_TEST_EXISTS)
               ? g_canonicalize_filename(joined, NULL)
               : fail_null(error, ERROR_NOT_FOUND, "%s does not exist in %s", path, ref);
}

char *git_redact(const char *text)
{
    g_autoptr(GRegex) credentials = g_regex_new("(https?://)[^/ ]*@", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(credentials, text, -1, 0, "\\1", 0, NULL);
}

bool git_is_branch_name(const char *name)
{
    /* What `git check-ref-format` forbids. */
    const char *forbidden =
        "[\\x00-\\x20\\x7f~^:?*[\\\\]|\\.\\.|@\\{|(^|/)(\\.|/|$)|\\.lock(/|$)|\\.$";
    return !g_regex_match_simple(forbidden, name, G_REGEX_RAW, 0);
}
