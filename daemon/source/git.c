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

char *git(const char *directory, GError **error, ...)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, "git");
    g_ptr_array_add(argv, "--no-optional-locks");
    g_ptr_array_add(argv, "--literal-pathspecs");
    va_list words;
    va_start(words, error);
    for (char *word; (word = va_arg(words, char *));) {
        g_ptr_array_add(argv, word);
    }
    va_end(words);
    g_ptr_array_add(argv, NULL);
    GString *output = child_output((const char *const *)argv->pdata, directory, NULL, error);
    if (output && g_str_has_suffix(output->str, "\n")) {
        g_string_truncate(output, output->len - 1);
    }
    return output ? g_string_free(output, false) : NULL;
}

/*
 * A commit's time can be earlier than its parent's. The latest time among its ancestors cannot, and
 * a microsecond for each of them breaks the ties, so this order agrees with ancestry.
 */
static void set_times(Json *revision, const char *history)
{
    int64_t latest = 0;
    int64_t count = 0;
    for (const char *line = history; *line; count++) {
        latest = MAX(latest, g_ascii_strtoll(line, NULL, 10));
        line = strchrnul(line, '\n');
        line += *line != '\0';
    }
    json_set_int(revision, "commit_time", g_ascii_strtoll(history, NULL, 10));
    json_set_number(revision, "order_time", (double)latest + (double)count * 1e-6);
}

Json *git_describe(const char *path)
{
    const bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *directory = is_directory ? g_strdup(path) : g_path_get_dirname(path);
    g_autofree char *name = is_directory ? g_strdup(".") : g_path_get_basename(path);
    Json *revision = json_object_new_object();
    g_autofree char *commit = git(directory, NULL, "rev-parse", "--verify", "HEAD", NULL);
    if (!commit) {
        return revision;
    }
    g_autofree char *branch = git(directory, NULL, "branch", "--show-current", NULL);
    g_autofree char *history = git(directory, NULL, "rev-list", "--timestamp", commit, "--", NULL);
    g_autofree char *changes = git(directory, NULL, "status", "--porcelain", "-uno", NULL);
    g_autofree char *tracked = git(directory, NULL, "ls-files", "--", name, NULL);
    json_set_text(revision, "commit", commit);
    if (branch && *branch && g_utf8_validate(branch, -1, NULL)) {
        json_set_text(revision, "branch", branch);
    }
    if (history) {
        set_times(revision, history);
    }
    const bool is_clean = changes && !*changes && tracked && *tracked;
    json_set_text(revision, "purpose", is_clean ? "track" : "trial");
    return revision;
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

char *git_resolve(const char *directory, const char *ref, GError **error)
{
    g_autofree char *wanted = g_strconcat(ref, "^{commit}", NULL);
    char *commit = git(directory, NULL, "rev-parse", "--verify", "--end-of-options", wanted, NULL);
    return commit ? commit
                  : fail_null(error, ERROR_INPUT, "git knows no revision \"%s\" in %s", ref,
                              directory);
}

bool git_check_out(const char *clone, const char *commit, GError **error)
{
    g_autofree char *modules = g_build_filename(clone, ".gitmodules", NULL);
    g_autofree char *done =
        git(clone, error, "checkout", "-q", "--force", "--detach", commit, NULL);
    if (!done || !g_file_test(modules, G_FILE_TEST_EXISTS)) {
        return done != NULL;
    }
    g_autofree char *updated =
        git(clone, error, "submodule", "update", "-q", "--init", "--recursive", "--force", NULL);
    return updated != NULL;
}

char *git_export(const char *path, const char *ref, const char *clone, GError **error)
{
    g_autofree char *directory = existing_directory_of(path);
    g_autofree char *commit = git_resolve(directory, ref, error);
    g_autofree char *top =
        commit ? git(directory, error, "rev-parse", "--show-toplevel", NULL) : NULL;
    g_autofree char *prefix =
        top ? git(directory, error, "rev-parse", "--show-prefix", NULL) : NULL;
    g_autofree char *cloned =
        prefix ? git(top, error, "clone", "-q", "--shared", "--no-checkout", "--", top, clone, NULL)
               : NULL;
    if (!cloned || !git_check_out(clone, commit, error)) {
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

char *git_remotely(const char *directory, const char *const *words, GCancellable *cancellable,
                   GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "env", "GIT_TERMINAL_PROMPT=0", "git", NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(GError) failure = NULL;
    GString *output = child_output((const char *const *)argv, directory, cancellable, &failure);
    if (!output) {
        g_autofree char *message = git_redact(failure->message);
        g_set_error_literal(error, failure->domain, failure->code, message);
        return NULL;
    }
    return g_string_free(output, false);
}
