#include "host/landlock.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From linux/landlock.h, which is missing or too old on many hosts that build for newer kernels. */
enum { CREATE_RULESET = 444, ADD_RULE = 445, RESTRICT_SELF = 446 };
enum { ASK_VERSION = 1, PATH_BENEATH = 1, SCOPE_SIGNALS = 1U << 1U };

enum {
    EXECUTE = 1U << 0U,
    WRITE_FILE = 1U << 1U,
    READ_FILE = 1U << 2U,
    READ_DIRECTORY = 1U << 3U,
    REFER = 1U << 13U,
    TRUNCATE = 1U << 14U,
    ALL_RIGHTS = (1U << 15U) - 1,
    FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE,
};

typedef struct {
    uint64_t file_rights;
    uint64_t network_rights;
    uint64_t scopes;
} RulesetAttributes;

typedef struct __attribute__((packed)) {
    uint64_t rights;
    int32_t parent;
} PathBeneath;

/* Names are no secret, and a program may list any directory on its way. */
static const uint64_t rights_for[] = {
    [ACCESS_NONE] = READ_DIRECTORY,
    [ACCESS_READ] = READ_DIRECTORY | READ_FILE | EXECUTE,
    [ACCESS_WRITE] = ALL_RIGHTS,
};

int landlock_version(void)
{
    const long version = syscall(CREATE_RULESET, NULL, 0, ASK_VERSION);
    return version > 0 ? (int)version : 0;
}

/* What cannot be opened is not allowed, and a link is judged where it leads. */
static bool allow(int ruleset, const char *path, uint64_t rights)
{
    const int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) {
        return errno != EMFILE && errno != ENFILE;
    }
    struct stat status;
    const bool is_known = fstat(fd, &status) == 0 && !S_ISLNK(status.st_mode);
    const bool is_directory = is_known && S_ISDIR(status.st_mode);
    const PathBeneath rule = {is_directory ? rights : rights & FILE_RIGHTS, fd};
    const bool is_done =
        !is_known || rule.rights == 0 || syscall(ADD_RULE, ruleset, PATH_BENEATH, &rule, 0) == 0;
    close(fd);
    return is_done;
}

/* As much as is right for all that is under it. */
static bool allow_tree(int ruleset, const GPtrArray *rules, const char *path)
{
    return allow(ruleset, path, rights_for[rules_least_access_under(rules, path)]);
}

/* Its entries may have more than a directory itself can. */
static bool allow_entries(int ruleset, const GPtrArray *rules, const char *directory)
{
    if (rules_least_access_under(rules, directory) == rules_access(rules, directory)) {
        return true;
    }
    g_auto(GStrv) names = list_directory(directory, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(directory, *name, NULL);
        if (!allow_tree(ruleset, rules, path)) {
            return false;
        }
    }
    return true;
}

static bool allow_rules(int ruleset, const GPtrArray *rules)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Rule, rule, rules) {
        /* Up to the root, which is its own parent, or to where an earlier rule has been. */
        for (char *path = g_strdup(rule->path); g_hash_table_add(seen, path);
             path = g_path_get_dirname(path)) {
            if (!allow_tree(ruleset, rules, path) || !allow_entries(ruleset, rules, path)) {
                return false;
            }
        }
    }
    return true;
}

int landlock_prepare(const GPtrArray *rules, GError **error)
{
    const RulesetAttributes attributes = {
        .file_rights = rules ? ALL_RIGHTS : REFER,
        .scopes = landlock_version() >= LANDLOCK_STOPS_SIGNALS ? SCOPE_SIGNALS : 0,
    };
    const int ruleset = (int)syscall(CREATE_RULESET, &attributes, sizeof attributes, 0);
    if (ruleset >= 0 && (rules ? allow_rules(ruleset, rules) : allow(ruleset, "/", REFER))) {
        return ruleset;
    }
    fail(error, ERROR_FAILED, "cannot make Landlock's rules: %s", g_strerror(errno));
    if (ruleset >= 0) {
        close(ruleset);
    }
    return -1;
}

bool landlock_enter(int ruleset)
{
    return syscall(RESTRICT_SELF, ruleset, 0) == 0;
}
