#include "source/git.h"

#include "base/files.h"
#include "host/reach.h"
#include "source/checkout.h"

#include <stdlib.h>

const Field revision_fields[] = {
    {.name = "commit", .type = FIELD_NAME},
    {.name = "branch", .type = FIELD_NAME},
    {.name = "commit_time", .type = FIELD_NUMBER, .max = 1e11},
    {.name = "order_time", .type = FIELD_NUMBER, .max = 1e11},
    {.name = "purpose", .type = FIELD_CHOICE, .choices = "track trial"},
    {0},
};

/* The nearest that exists, with its links resolved. `rest` gets what follows it in `path`. */
static char *real_directory(const char *path, char **rest)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *directory = g_strdup(whole);
    while (!g_file_test(directory, G_FILE_TEST_IS_DIR)) {
        char *slash = strrchr(directory, '/');
        slash[slash == directory] = '\0';
    }
    if (rest) {
        *rest = g_strdup(whole + strlen(directory) + (whole[strlen(directory)] == '/'));
    }
    char *real = realpath(directory, NULL);
    return real ? real : g_steal_pointer(&directory);
}

/* Outside git, nothing needs the program. */
static bool has_repository_around(const char *directory)
{
    g_autofree char *marker = g_build_filename(directory, ".git", NULL);
    g_autofree char *parent = g_path_get_dirname(directory);
    return g_file_test(marker, G_FILE_TEST_EXISTS) ||
           (strcmp(parent, directory) != 0 && has_repository_around(parent));
}

char *git_top(const char *directory, GCancellable *cancellable, GError **error)
{
    g_autofree char *real = real_directory(directory, NULL);
    g_auto(Git) git = git_in(real, cancellable);
    g_autoptr(GError) refusal = NULL;
    char *top = has_repository_around(real)
                    ? git_text(&git, WORDS("rev-parse", "--show-toplevel"), &refusal)
                    : NULL;
    if (refusal && !strstr(refusal->message, "not a git repository (or any")) {
        g_propagate_prefixed_error(error, g_steal_pointer(&refusal), "git cannot read %s: ", real);
        return NULL;
    }
    return top ? top : fail_null(error, ERROR_NOT_FOUND, "%s is not in a git repository", real);
}

/* Outside git `*top` is NULL, and that is no error. */
static bool find_top(const char *directory, char **top, GCancellable *cancellable, GError **error)
{
    g_autoptr(GError) failure = NULL;
    *top = git_top(directory, cancellable, &failure);
    return error_code(failure) == ERROR_NOT_FOUND || propagate_if_set(error, &failure);
}

/* "" if there is none of that name. */
static char *find_commit(const Git *git, const char *ref, GError **error)
{
    g_autofree char *peeled = g_strconcat(ref, "^{commit}", NULL);
    return git_text(git, WORDS("rev-parse", "-q", "--verify", "--end-of-options", peeled), error);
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

static bool describe_head(const Git *git, const char *name, Revision *revision, GError **error)
{
    g_autofree char *branch = git_text(git, WORDS("branch", "--show-current"), error);
    g_autofree char *history =
        branch ? git_text(git, WORDS("rev-list", "--timestamp", revision->commit, "--"), error)
               : NULL;
    const char *const *status =
        WORDS("status", "--porcelain", "-uno", "--no-renames", "--ignore-submodules=untracked");
    g_autofree char *changes = history ? git_text(git, status, error) : NULL;
    g_autofree char *tracked = changes ? git_text(git, WORDS("ls-files", "--", name), error) : NULL;
    if (!tracked) {
        return false;
    }
    revision->branch = *branch && g_utf8_validate(branch, -1, NULL) ? g_strdup(branch) : NULL;
    revision->is_clean = !*changes && *tracked;
    set_times(revision, history);
    return check_large_files(git, error);
}

Revision *git_describe(const char *path, GCancellable *cancellable, GError **error)
{
    g_autofree char *name = NULL;
    g_autofree char *directory = real_directory(path, &name);
    g_autofree char *top = NULL;
    if (!find_top(directory, &top, cancellable, error)) {
        return NULL;
    }
    g_auto(Git) git = git_in(directory, cancellable);
    g_autofree char *commit = top ? find_commit(&git, "HEAD", error) : g_strdup("");
    if (!commit || !*commit) {
        return commit ? g_new0(Revision, 1) : NULL;
    }
    g_autoptr(Revision) revision = g_new0(Revision, 1);
    revision->commit = g_steal_pointer(&commit);
    return describe_head(&git, *name ? name : ".", revision, error) ? g_steal_pointer(&revision)
                                                                    : NULL;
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

char **git_list_ignored(const char *directory, GCancellable *cancellable, GError **error)
{
    g_autofree char *top = NULL;
    if (!find_top(directory, &top, cancellable, error)) {
        return NULL;
    }
    g_auto(Git) git = git_in(directory, cancellable);
    const char *const *words =
        WORDS("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory");
    g_autoptr(GError) failure = NULL;
    char **names = top ? git_list(&git, words, &failure) : g_new0(char *, 1);
    /* Git fails under a directory that it ignores, where the files are nonetheless wanted. */
    if (!names && git_do(&git, WORDS("--no-literal-pathspecs", "check-ignore", "-q", "."), NULL)) {
        return g_new0(char *, 1);
    }
    propagate_if_set(error, &failure);
    return names;
}

/* The commits at which a shallow clone's history stops; none in a whole one. */
static char **list_cuts(const Git *git)
{
    g_autofree char *path =
        git_text(git, WORDS("rev-parse", "--path-format=absolute", "--git-path", "shallow"), NULL);
    g_autofree char *text = path ? reach_read_text(path, NULL) : NULL;
    return g_strsplit(text ? g_strchomp(text) : "", "\n", -1);
}

char *git_resolve(const char *directory, const char *ref, GCancellable *cancellable, GError **error)
{
    g_autofree char *top = NULL;
    if (!find_top(directory, &top, cancellable, error)) {
        return NULL;
    }
    if (!top) {
        return fail_null(error, ERROR_INPUT,
                         "there is no revision \"%s\": %s is not in a git repository", ref,
                         directory);
    }
    g_auto(Git) git = git_in(top, cancellable);
    g_autofree char *commit = find_commit(&git, ref, error);
    if (!commit || *commit) {
        return g_steal_pointer(&commit);
    }
    g_auto(GStrv) cuts = list_cuts(&git);
    const char *advice = ", which is a shallow clone: fetch it first, as with `git fetch origin "
                         "BRANCH:refs/remotes/origin/BRANCH` or `git fetch --unshallow`";
    return fail_null(error, ERROR_INPUT, "git knows no revision \"%s\" in %s%s", ref, top,
                     *cuts ? advice : "");
}

/* Those on one side only: behind them may be a later common commit than any that git can see. */
static GPtrArray *cuts_between(const Git *git, const char *left, const char *right, GError **error)
{
    g_auto(GStrv) cuts = list_cuts(git);
    g_autofree char *range = g_strconcat(left, "...", right, NULL);
    g_autofree char *apart =
        *cuts ? git_text(git, WORDS("rev-list", range, "--"), error) : g_strdup("");
    GPtrArray *between = apart ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (char **cut = cuts; apart && *cut; cut++) {
        if (strstr(apart, *cut)) {
            g_ptr_array_add(between, g_strdup(*cut));
        }
    }
    return between;
}

/* By commit, so that no branch of the user's moves. */
static bool deepen(const Git *git, const GPtrArray *cuts, const char *option, GError **error)
{
    g_autofree char *remote = main_remote(git, error);
    if (!remote) {
        return false;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "fetch", "-q", "--no-tags", "--no-write-fetch-head", option,
                            "--", remote, NULL);
    EACH (char, cut, cuts) {
        g_strv_builder_add(builder, cut);
    }
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return git_do(git, (const char *const *)words, error);
}

char *git_merge_base(const char *directory, const char *ref, GCancellable *cancellable,
                     GError **error)
{
    const char *const steps[] = {"--deepen=50", "--deepen=1000", "--unshallow", NULL};
    g_autofree char *tip = git_resolve(directory, ref, cancellable, error);
    g_autofree char *head = tip ? git_resolve(directory, "HEAD", cancellable, error) : NULL;
    g_auto(Git) git = git_in(directory, cancellable);
    for (const char *const *step = steps; head; step++) {
        g_autofree char *base = git_text(&git, WORDS("merge-base", tip, head), error);
        g_autoptr(GPtrArray) cuts = base ? cuts_between(&git, tip, head, error) : NULL;
        if (!cuts) {
            return NULL;
        }
        if (cuts->len == 0 || strcmp(base, tip) == 0 || strcmp(base, head) == 0) {
            return *base ? g_steal_pointer(&base)
                         : fail_null(error, ERROR_INPUT, "HEAD and %s have no common commit", ref);
        }
        g_autoptr(GError) failure = NULL;
        if (!*step || !deepen(&git, cuts, *step, &failure)) {
            return g_cancellable_set_error_if_cancelled(cancellable, error)
                       ? NULL
                       : fail_null(error, ERROR_INPUT,
                                   "this shallow clone does not reach where HEAD left %s, and "
                                   "needs `git fetch --unshallow`: %s",
                                   ref, failure ? failure->message : "its remote is shallow too");
        }
    }
    return NULL;
}

/* From the top of a working tree, whatever links lead to it. */
static char *path_from(const char *top, const char *path)
{
    g_autofree char *rest = NULL;
    g_autofree char *directory = real_directory(path, &rest);
    g_autofree char *real = g_canonicalize_filename(rest, directory);
    return relative_path(top, real);
}

bool git_has_path(const char *directory, const char *commit, const char *path, bool *has_path,
                  GCancellable *cancellable, GError **error)
{
    g_autofree char *top = git_top(directory, cancellable, error);
    if (!top) {
        return false;
    }
    g_autofree char *whole =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(directory, path, NULL);
    g_autofree char *name = path_from(top, whole);
    g_auto(Git) git = git_in(top, cancellable);
    /* What is under a submodule or a link may be there, which only a checkout tells. */
    for (bool is_parent = false;; is_parent = true) {
        g_autofree char *entry = git_text(&git, WORDS("ls-tree", commit, "--", name), error);
        char *slash = strrchr(name, '/');
        if (!entry || *entry || !slash) {
            *has_path =
                entry && (is_parent ? g_regex_match_simple("^1[26]0000", entry, G_REGEX_RAW, 0)
                                    : *entry != '\0');
            return entry != NULL;
        }
        *slash = '\0';
    }
}

char **git_grep(const char *directory, const char *commit, const char *const *globs,
                const char *pattern, GCancellable *cancellable, GError **error)
{
    g_auto(Git) git = git_in(directory, cancellable);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "--no-literal-pathspecs", "grep", "--no-full-name",
                            "--no-color", "-zlIE", "-e", pattern, commit, NULL);
    g_strv_builder_add(builder, "--");
    g_strv_builder_addv(builder, (const char **)globs);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    char **names = git_list(&git, (const char *const *)words, error);
    for (char **name = names; commit && name && *name; name++) {
        const char *rest = *name + strlen(commit) + strlen(":");
        memmove(*name, rest, strlen(rest) + 1);
    }
    return names;
}

/* Of a path in a submodule, a revision that only a repository around it knows is that one's. */
static char *resolve_around(const char *directory, const char *ref, char **top,
                            GCancellable *cancellable, GError **error)
{
    g_autoptr(GError) failure = NULL;
    char *commit = git_resolve(directory, ref, cancellable, &failure);
    if (commit) {
        *top = git_top(directory, cancellable, error);
        return commit;
    }
    g_auto(Git) git = git_in(directory, cancellable);
    g_autofree char *outer =
        git_text(&git, WORDS("rev-parse", "--show-superproject-working-tree"), NULL);
    if (outer && *outer) {
        return resolve_around(outer, ref, top, cancellable, error);
    }
    propagate_if_set(error, &failure);
    return NULL;
}

char *git_export(const char *path, const char *ref, const char *clone, GCancellable *cancellable,
                 GError **error)
{
    g_autofree char *directory = real_directory(path, NULL);
    g_autofree char *top = NULL;
    g_autofree char *commit = resolve_around(directory, ref, &top, cancellable, error);
    const Checkout checkout = {
        .directory = clone, .commit = commit, .original = top, .cancellable = cancellable};
    if (!top || !checkout_make(&checkout, error)) {
        return NULL;
    }
    g_autofree char *name = path_from(top, path);
    g_autofree char *exported = g_canonicalize_filename(name, clone);
    return g_file_test(exported, G_FILE_TEST_EXISTS)
               ? g_steal_pointer(&exported)
               : fail_null(error, ERROR_NOT_FOUND, "%s does not exist in %s", path, ref);
}

bool git_is_branch_name(const char *name)
{
    /* What `git check-ref-format` forbids. */
    const char *forbidden =
        "[\\x00-\\x20\\x7f~^:?*[\\\\]|\\.\\.|@\\{|(^|/)(\\.|/|$)|\\.lock(/|$)|\\.$";
    return !g_regex_match_simple(forbidden, name, G_REGEX_RAW, 0);
}
