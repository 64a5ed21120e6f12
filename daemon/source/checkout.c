#include "source/checkout.h"

#include "base/files.h"
#include "host/reach.h"
#include "source/git.h"

#include <glib/gstdio.h>

/* In the checkout's own configuration, for the git commands of its build as well. */
static const char own_settings[] = "[core]\nautocrlf = false\nsparseCheckout = false\n"
                                   "[submodule]\nactive = .\n"
                                   "[filter \"lfs\"]\nprocess = git-lfs filter-process\n"
                                   "required = true\n";

static bool is_pointer(const char *path)
{
    enum { MAX_POINTER_SIZE = 1024 };
    GStatBuf status;
    const bool is_small = g_stat(path, &status) == 0 && status.st_size < MAX_POINTER_SIZE;
    g_autofree char *text = is_small ? reach_read_text(path, NULL) : NULL;
    return text && g_str_has_prefix(text, "version https://git-lfs.github.com/spec/");
}

bool check_large_files(const Git *git, GError **error)
{
    /* From the top, since git before 2.42 matches no attribute under a prefix. */
    g_auto(GStrv) names = git_list(
        git, WORDS("--no-literal-pathspecs", "ls-files", "-z", ":(top,attr:filter=lfs)"), error);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(git->directory, *name, NULL);
        if (!g_str_has_prefix(*name, "../") && is_pointer(path)) {
            return fail(error, ERROR_INPUT,
                        "%s is a Git LFS pointer, not the file itself: run `git lfs pull`", path);
        }
    }
    return names != NULL;
}

char *main_remote(const Git *git, GError **error)
{
    g_autofree char *lines = git_text(git, WORDS("remote"), error);
    if (!lines) {
        return NULL;
    }
    g_auto(GStrv) names = g_strsplit(lines, "\n", -1);
    return g_strv_contains((const char *const *)names, "origin")
               ? g_strdup("origin")
               : g_strndup(lines, strcspn(lines, "\n"));
}

/* Nobody else uses the repository, so a lock is that of a git that was killed. */
static void remove_locks(const char *directory)
{
    g_auto(GStrv) names = list_directory(directory, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(directory, *name, NULL);
        if (g_str_has_suffix(*name, ".lock")) {
            remove_tree(path);
        } else if (strcmp(*name, "objects") != 0 && !g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            remove_locks(path);
        }
    }
}

bool repository_prepare(const char *git_directory, const char *commit, GCancellable *cancellable,
                        GError **error)
{
    enum { SHA256_DIGITS = 64 };
    const char *format = strlen(commit) == SHA256_DIGITS ? "sha256" : "sha1";
    if (!reach_check(git_directory, ACCESS_WRITE, error)) {
        return false;
    }
    g_auto(Git) git = git_at(git_directory, cancellable);
    g_autofree char *found = git_text(&git, WORDS("rev-parse", "--show-object-format"), NULL);
    if (found && strcmp(found, format) != 0) {
        remove_tree(git_directory);
    }
    remove_locks(git_directory);
    return make_directory(git_directory, error) &&
           git_do(&git, WORDS("init", "-q", "--bare", "--template=", "--object-format", format),
                  error);
}

/* The repository of a submodule that was removed or moved still names its old working tree, and
 * git would refuse to start. */
static Git git_of_lender(const char *directory, GCancellable *cancellable)
{
    Git git = git_at(directory, cancellable);
    git_set_variable(&git, "GIT_WORK_TREE", ".");
    return git;
}

/* Where the original keeps its objects and configuration, which linked worktrees share. */
static char *common_directory(const Checkout *checkout)
{
    if (!checkout->original) {
        return NULL;
    }
    g_auto(Git) git = git_of_lender(checkout->original, checkout->cancellable);
    return git_text(&git, WORDS("rev-parse", "--path-format=absolute", "--git-common-dir"), NULL);
}

static char *find_url(const Checkout *checkout, GError **error)
{
    if (checkout->url) {
        return g_strdup(checkout->url);
    }
    g_auto(Git) git = git_of_lender(checkout->original, checkout->cancellable);
    g_autofree char *remote = main_remote(&git, error);
    if (!remote || !*remote) {
        return remote ? g_strdup(checkout->original) : NULL;
    }
    g_autofree char *key = g_strdup_printf("remote.%s.url", remote);
    g_autofree char *url = git_text(&git, WORDS("config", key), error);
    return url && *url == '.' ? g_canonicalize_filename(url, checkout->original) : g_strdup(url);
}

/* CI systems put their credentials in the clone's configuration, and so do partial clones the
 * source of what they lack. A submodule with no original of its own takes its parent's access. */
static bool borrow_settings(Git *git, const Checkout *checkout, GError **error)
{
#define ACCESS "^(http|credential|url)\\.|^core\\.(sshcommand|askpass)$"
    const Checkout *lender = checkout;
    while (lender && !lender->original) {
        lender = lender->parent;
    }
    if (!lender) {
        return true;
    }
    const char *keys = lender == checkout ? ACCESS "|^(remote|lfs)\\." : ACCESS;
    g_auto(Git) original = git_of_lender(lender->original, checkout->cancellable);
    g_auto(GStrv) settings = git_list(
        &original, WORDS("config", "-z", "--local", "--includes", "--get-regexp", keys), error);
    for (char **setting = settings; setting && *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "\n", 2);
        git_configure(git, parts[0], parts[1] ? parts[1] : "true");
    }
    return settings != NULL;
}

static bool write_own(const Checkout *checkout, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(checkout->directory, ".git", name, NULL);
    return reach_check(path, ACCESS_WRITE, error) &&
           g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

static bool configure(Git *git, const Checkout *checkout, GError **error)
{
    if (!write_own(checkout, "warptrend.config", own_settings, error) ||
        !git_do(git, WORDS("config", "include.path", "warptrend.config"), error) ||
        !git_do(git, WORDS("config", "core.bare", "false"), error)) {
        return false;
    }
    /* The build can read the checkout's files, and print them, so credentials stay out. */
    g_autofree char *shown = git_redact(checkout->url);
    g_autofree char *used = git_take_credentials(git, checkout->url);
    if (strcmp(shown, used) != 0) {
        g_autofree char *key = g_strdup_printf("url.%s.insteadOf", used);
        git_configure(git, key, shown);
    }
    if (!borrow_settings(git, checkout, error)) {
        return false;
    }
    git_configure(git, "lfs.fetchInclude", "");
    git_configure(git, "lfs.fetchExclude", "");
    git_configure(git, "lfs.skipDownloadErrors", "false");
    return git_do(git, WORDS("config", "--", "remote.origin.url", shown), error);
}

/* What `git clone --shared` does, but that refuses to share with a shallow or partial clone. */
static bool borrow_objects(const Checkout *checkout, GError **error)
{
    g_autofree char *original = common_directory(checkout);
    const char *lender = checkout->mirror ? checkout->mirror : original;
    if (!lender) {
        return true;
    }
    g_autofree char *alternates =
        g_strdup_printf("%s/objects\n%s/objects\n", lender, original ? original : lender);
    g_autofree char *shallow_path = g_build_filename(lender, "shallow", NULL);
    g_autofree char *shallow = reach_read_text(shallow_path, NULL);
    g_auto(Git) git = git_of_lender(lender, checkout->cancellable);
    g_autofree char *refs = git_text(
        &git,
        WORDS("for-each-ref", "--format=%(objectname) %(refname)", "refs/remotes", "refs/tags"),
        error);
    g_autofree char *lines = refs ? g_strconcat(refs, *refs ? "\n" : "", NULL) : NULL;
    return lines && write_own(checkout, "objects/info/alternates", alternates, error) &&
           write_own(checkout, "packed-refs", lines, error) &&
           (!shallow || write_own(checkout, "shallow", shallow, error));
}

/* A submodule's commit need not be on any branch. */
static bool fetch_if_absent(const Git *git, const char *commit, GError **error)
{
    const char *const *has_commit = WORDS("cat-file", "-e", commit);
    const char *branches = "+refs/heads/*:refs/remotes/origin/*";
    return git_do(git, has_commit, NULL) ||
           (git_do(git, WORDS("fetch", "-q", "--update-shallow", "origin", branches), error) &&
            (git_do(git, has_commit, NULL) ||
             git_do(git, WORDS("fetch", "-q", "--update-shallow", "origin", commit), error)));
}

/* The commit of each submodule, by its path. */
static GHashTable *list_submodules(const Git *git, const char *commit, GError **error)
{
    const char *prefix = "160000 commit ";
    g_auto(GStrv) entries = git_list(git, WORDS("ls-tree", "-rdz", commit), error);
    if (!entries) {
        return NULL;
    }
    GHashTable *commits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (char **entry = entries; *entry; entry++) {
        if (g_str_has_prefix(*entry, prefix)) {
            char **parts = g_strsplit(*entry + strlen(prefix), "\t", 2);
            g_hash_table_insert(commits, parts[1], parts[0]);
            g_free(parts);
        }
    }
    return commits;
}

/* Git would leave their files, and the build would go on using them. */
static void remove_old_submodules(const Git *git, GHashTable *wanted)
{
    g_autoptr(GHashTable) present = list_submodules(git, "HEAD", NULL);
    g_autoptr(GList) names = present ? g_hash_table_get_keys(present) : NULL;
    for (const GList *name = names; name; name = name->next) {
        g_autofree char *path = g_build_filename(git->directory, name->data, NULL);
        if (!g_hash_table_contains(wanted, name->data) && reach_check(path, ACCESS_WRITE, NULL)) {
            remove_tree(path);
        }
    }
}

static bool is_local(const Checkout *checkout)
{
    return checkout->original || g_path_is_absolute(checkout->url) ||
           g_str_has_prefix(checkout->url, "file://");
}

/* Answers its submodules, which are still to be made. */
static GHashTable *place_files(const Checkout *checkout, GError **error)
{
    g_autofree char *own = g_build_filename(checkout->directory, ".git", NULL);
    if (!repository_prepare(own, checkout->commit, checkout->cancellable, error)) {
        return NULL;
    }
    g_auto(Git) git = git_at(checkout->directory, checkout->cancellable);
    git.seconds = GIT_TRANSFER_SECONDS;
    if (checkout->parent && !is_local(checkout->parent)) {
        /* As in `git submodule`, a remote repository may not ask for a path on this machine. */
        git_set_variable(&git, "GIT_PROTOCOL_FROM_USER", "0");
    }
    if (!configure(&git, checkout, error) || !borrow_objects(checkout, error) ||
        !fetch_if_absent(&git, checkout->commit, error)) {
        return NULL;
    }
    g_autoptr(GHashTable) submodules = list_submodules(&git, checkout->commit, error);
    if (!submodules) {
        return NULL;
    }
    remove_old_submodules(&git, submodules);
    /* Unlike checkout, it fails if it could not write a file. */
    return git_do(&git, WORDS("read-tree", "--reset", "-u", checkout->commit), error) &&
                   git_do(&git, WORDS("update-ref", "--no-deref", "HEAD", checkout->commit),
                          error) &&
                   check_large_files(&git, error)
               ? g_steal_pointer(&submodules)
               : NULL;
}

static bool is_relative(const char *url)
{
    return g_str_has_prefix(url, "./") || g_str_has_prefix(url, "../");
}

/* Each ../ takes a part off the base, which may be like host:path. */
static char *join_url(const char *base, const char *url)
{
    g_autoptr(GString) joined = g_string_new(base);
    g_string_append(joined, g_str_has_suffix(base, "/") ? "" : "/");
    for (; is_relative(url); url = strchr(url, '/') + 1) {
        if (url[1] == '.' && joined->len > 0) {
            do {
                g_string_truncate(joined, joined->len - 1);
            } while (joined->len > 0 && !strchr("/:", joined->str[joined->len - 1]));
        }
    }
    return g_strconcat(joined->str, url, NULL);
}

static char *submodule_url(const Checkout *parent, const char *url)
{
    if (!is_relative(url)) {
        return g_strdup(url);
    }
    g_autofree char *beside = parent->original ? join_url(parent->original, url) : NULL;
    return beside && g_file_test(beside, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&beside)
                                                             : join_url(parent->url, url);
}

/* The user's own copy may have commits that were never pushed, or whose address is gone. */
static char *submodule_original(const Checkout *parent, const char *name, const char *path)
{
    g_autofree char *common = common_directory(parent);
    if (!common) {
        return NULL;
    }
    g_autofree char *in_tree = g_build_filename(parent->original, path, ".git", NULL);
    g_autofree char *kept = g_build_filename(common, "modules", name, NULL);
    if (g_file_test(in_tree, G_FILE_TEST_EXISTS)) {
        return g_path_get_dirname(in_tree);
    }
    return path_stays_inside(name) && g_file_test(kept, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&kept)
                                                                            : NULL;
}

static char *submodule_setting(const Git *git, const char *name, const char *setting,
                               GError **error)
{
    g_autofree char *key = g_strdup_printf("submodule.%s.%s", name, setting);
    return git_text(git, WORDS("config", "--file", ".gitmodules", key), error);
}

static bool make_submodule(const Git *git, const Checkout *parent, const char *name,
                           const char *path, const char *commit, GError **error)
{
    g_autofree char *update = submodule_setting(git, name, "update", error);
    g_autofree char *given = update ? submodule_setting(git, name, "url", error) : NULL;
    if (!given || strcmp(update, "none") == 0) {
        return given != NULL;
    }
    g_autofree char *directory = g_build_filename(parent->directory, path, NULL);
    g_autofree char *original = submodule_original(parent, name, path);
    g_autofree char *url = submodule_url(parent, given);
    const Checkout submodule = {directory,           commit, NULL, original, url,
                                parent->cancellable, parent};
    if (!checkout_make(&submodule, error)) {
        g_prefix_error(error, "submodule %s: ", path);
        return false;
    }
    return true;
}

static bool make_submodules(const Checkout *parent, GHashTable *commits, GError **error)
{
    g_auto(Git) git = git_at(parent->directory, parent->cancellable);
    g_auto(GStrv) settings = git_list(
        &git,
        WORDS("config", "-z", "--file", ".gitmodules", "--get-regexp", "^submodule\\..+\\.path$"),
        error);
    for (char **setting = settings; setting && *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting + strlen("submodule."), ".path\n", 2);
        const char *commit = parts[1] ? g_hash_table_lookup(commits, parts[1]) : NULL;
        if (commit && !make_submodule(&git, parent, parts[0], parts[1], commit, error)) {
            return false;
        }
    }
    return settings != NULL;
}

static void remove_contents(const char *directory)
{
    g_auto(GStrv) names = list_directory(directory, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(directory, *name, NULL);
        remove_tree(path);
    }
}

bool checkout_make(const Checkout *given, GError **error)
{
    /* An earlier build may have left links here, so each path is checked before we change it. */
    if (!reach_check(given->directory, ACCESS_WRITE, error)) {
        return false;
    }
    g_autofree char *url = find_url(given, error);
    if (!url) {
        return false;
    }
    Checkout checkout = *given;
    checkout.url = url;
    g_autofree char *own = g_build_filename(checkout.directory, ".git", NULL);
    g_autoptr(GHashTable) submodules =
        g_file_test(own, G_FILE_TEST_IS_DIR) ? place_files(&checkout, NULL) : NULL;
    if (g_cancellable_set_error_if_cancelled(checkout.cancellable, error)) {
        return false;
    }
    if (!submodules) {
        /* Whatever a crash or a build did to it, a new one is sound. */
        remove_contents(checkout.directory);
        submodules = place_files(&checkout, error);
    }
    if (!submodules) {
        remove_contents(checkout.directory); /* with the log of git-lfs, which quotes the URL */
        return false;
    }
    return g_hash_table_size(submodules) == 0 || make_submodules(&checkout, submodules, error);
}
