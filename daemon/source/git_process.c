#include "source/git_process.h"

#include "host/child.h"
#include "source/git.h"

enum { MAX_OUTPUT = 256 << 20 };

/* What reaches a remote stays the user's: credentials, proxies, insteadOf and safe.directory. */
static const char *const fixed_settings[] = {
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "color.ui=false",
    "submodule.recurse=false",
    "fetch.recurseSubmodules=false",
    "fetch.prune=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.writeCommitGraph=false",
};

static bool changes_answers(const char *variable)
{
    return g_regex_match_simple(
        "^GIT_(TRACE|CURL_VERBOSE|LFS_SKIP_|ATTR_SOURCE|DIFF_OPTS|\\w+_PATHSPECS)", variable,
        G_REGEX_RAW, 0);
}

Git git_in(const char *directory, GCancellable *cancellable)
{
    g_auto(GStrv) inherited = child_environment();
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **variable = inherited; *variable; variable++) {
        if (!g_str_has_prefix(*variable, "GIT_") || !changes_answers(*variable)) {
            g_strv_builder_add(kept, *variable);
        }
    }
    Git git = {directory, cancellable, g_strv_builder_end(kept), GIT_SECONDS};
    git_set_variable(&git, "LC_ALL", "C");
    git_set_variable(&git, "GIT_OPTIONAL_LOCKS", "0");
    git_set_variable(&git, "GIT_NO_REPLACE_OBJECTS", "1");
    git_set_variable(&git, "GIT_DEFAULT_REF_FORMAT", "files");
    /* Nobody is there to type a password, for git or for ssh. */
    git_set_variable(&git, "GIT_TERMINAL_PROMPT", "0");
    git_set_variable(&git, "SSH_ASKPASS_REQUIRE", "force");
    return git;
}

Git git_at(const char *directory, GCancellable *cancellable)
{
    g_autofree char *inner = g_build_filename(directory, ".git", NULL);
    Git git = git_in(directory, cancellable);
    git_set_variable(&git, "GIT_DIR", g_file_test(inner, G_FILE_TEST_EXISTS) ? ".git" : ".");
    return git;
}

void git_clear(Git *git)
{
    g_strfreev(git->environment);
}

void git_set_variable(Git *git, const char *name, const char *value)
{
    git->environment = g_environ_setenv(git->environment, name, value, true);
}

/* Not by -c, which would show a secret to everybody who lists processes. */
void git_configure(Git *git, const char *key, const char *value)
{
    const char *given = g_environ_getenv(git->environment, "GIT_CONFIG_COUNT");
    const uint64_t count = given ? g_ascii_strtoull(given, NULL, 10) : 0;
    g_autofree char *key_name = g_strdup_printf("GIT_CONFIG_KEY_%" PRIu64, count);
    g_autofree char *value_name = g_strdup_printf("GIT_CONFIG_VALUE_%" PRIu64, count);
    g_autofree char *new_count = g_strdup_printf("%" PRIu64, count + 1);
    git_set_variable(git, key_name, key);
    git_set_variable(git, value_name, value);
    git_set_variable(git, "GIT_CONFIG_COUNT", new_count);
}

static char *unescape(const char *text)
{
    char *plain = g_uri_unescape_string(text, NULL);
    return plain ? plain : g_strdup(text);
}

char *git_take_credentials(Git *git, const char *url)
{
    enum { SCHEME = 1, USER, COLON, PASSWORD, HOST, PATH };
    g_auto(GStrv) parts = g_regex_split_simple("^(https?://)([^/:]*)(:?)([^/]*)@([^/]+)", url,
                                               G_REGEX_RAW | G_REGEX_CASELESS, 0);
    if (g_strv_length(parts) <= HOST) {
        return g_strdup(url);
    }
    g_autofree char *key = g_strconcat("credential.", parts[SCHEME], parts[HOST], ".helper", NULL);
    g_autofree char *user_key =
        g_strconcat("credential.", parts[SCHEME], parts[HOST], ".username", NULL);
    g_autofree char *user = unescape(parts[USER]);
    g_autofree char *password = unescape(parts[PASSWORD]);
    git_configure(git, user_key, user);
    /* A name alone is either a token, or for the user's own helpers to find the password of. */
    if (*parts[COLON]) {
        git_configure(git, key, "");
    }
    git_set_variable(git, "WARPTREND_GIT_PASSWORD", password);
    git_configure(git, key, "!printf 'password=%s\\n' \"$WARPTREND_GIT_PASSWORD\" #");
    return g_strconcat(parts[SCHEME], parts[HOST], parts[PATH], NULL);
}

char *git_redact(const char *text)
{
    /* An ssh user is no secret. A password may hold a / or an @ that should have been escaped. */
    g_autoptr(GRegex) credentials =
        g_regex_new("(?<=://)(?:[^\\s/:@[]*:(?!\\d*/)[^\\s@]*@(?:[^\\s/]*@)?|(?<!ssh://)[^\\s/]*@)"
                    "|(?<=resolve host: )\\S*@",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace_literal(credentials, text, -1, 0, "", 0, NULL);
}

static GString *run(const Git *git, const char *const *words, bool may_say_none, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "git", "--literal-pathspecs", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_settings); i++) {
        g_strv_builder_add_many(builder, "-c", fixed_settings[i], NULL);
    }
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    const ChildSpec spec = {.argv = (const char *const *)argv,
                            .directory = git->directory,
                            .environment = git->environment,
                            .max_stdout = MAX_OUTPUT};
    g_autoptr(Child) child = g_cancellable_set_error_if_cancelled(git->cancellable, error)
                                 ? NULL
                                 : child_run(&spec, git->seconds, git->cancellable, error);
    if (!child) {
        return NULL;
    }
    const GString *output = child_stdout(child);
    if (!output) {
        return fail_null(error, ERROR_TOO_LARGE, "git printed too much");
    }
    g_autofree char *said = child_take_log(child);
    g_autoptr(GRegex) warnings = g_regex_new("^warning: .*\\n", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *log = g_regex_replace_literal(warnings, said, -1, 0, "", 0, NULL);
    const bool says_none = may_say_none && child_exit_code(child) == 1 && !strstr(log, "error: ");
    if (child_exit_code(child) == 0 || says_none) {
        return g_string_new_len(output->str, (gssize)output->len);
    }
    g_autofree char *reason = *log ? git_redact(log) : child_describe_exit(child);
    return fail_null(error, ERROR_FAILED, "%s%s", *log ? "" : "git ", reason);
}

bool git_do(const Git *git, const char *const *words, GError **error)
{
    g_autoptr(GString) output = run(git, words, false, error);
    return output != NULL;
}

char *git_text(const Git *git, const char *const *words, GError **error)
{
    GString *output = run(git, words, true, error);
    if (!output) {
        return NULL;
    }
    g_string_truncate(output, output->len - g_str_has_suffix(output->str, "\n"));
    return g_string_free(output, false);
}

char **git_list(const Git *git, const char *const *words, GError **error)
{
    g_autoptr(GString) output = run(git, words, true, error);
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    for (size_t at = 0; output && at < output->len; at += strlen(output->str + at) + 1) {
        g_strv_builder_add(items, output->str + at);
    }
    return output ? g_strv_builder_end(items) : NULL;
}
