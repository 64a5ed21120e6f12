#include "host/reach.h"

#include "base/files.h"
#include "host/job_user.h"
#include "probe/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PUBLISHED "hidden.json"

/* A link of a chain. It never changes, so chains share their older links. */
struct Grant {
    Grant *earlier;
    Grant *interrupted; /* the chain that its scope returns to; not owned */
    char *path;         /* may be NULL */
    Access access;
    const char *scratch;
    bool allows_profiling;
};

static GMutex hidden_lock;
static GPtrArray *hidden;
static _Thread_local Grant *granted;

void reach_hide(const char *path)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hidden_lock);
    if (!hidden) {
        hidden = g_ptr_array_new();
    }
    if (!g_ptr_array_find_with_equal_func(hidden, path, g_str_equal, NULL)) {
        g_ptr_array_add(hidden, g_strdup(path));
    }
}

Json *reach_list_hidden(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hidden_lock);
    Json *paths = json_object_new_array();
    EACH (const char, path, hidden) {
        json_append_text(paths, path);
    }
    return paths;
}

bool reach_hide_published(const char *data_directory, GError **error)
{
    g_autofree char *path = g_build_filename(data_directory, PUBLISHED, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        return true;
    }
    g_autoptr(Json) published = json_object_from_file(path);
    JSON_EACH (item, json_get(published, "paths")) {
        reach_hide(json_object_get_string(item));
    }
    return published || fail(error, ERROR_FAILED, "cannot read %s", path);
}

bool reach_publish(const char *data_directory, GError **error)
{
    g_autofree char *path = g_build_filename(data_directory, PUBLISHED, NULL);
    g_autoptr(Json) published = json_object_new_object();
    json_set(published, "paths", reach_list_hidden());
    return g_file_set_contents(path, json_print(published), -1, error);
}

static void grant_clear(void *memory)
{
    Grant *grant = memory;
    grant_release(grant->earlier);
    g_free(grant->path);
}

void grant_release(Grant *grant)
{
    if (grant) {
        g_atomic_rc_box_release_full(grant, grant_clear);
    }
}

Grant *reach_save(void)
{
    return granted ? g_atomic_rc_box_acquire(granted) : NULL;
}

ReachScope reach_restore(Grant *saved)
{
    Grant *grant = g_atomic_rc_box_new0(Grant);
    grant->earlier = saved ? g_atomic_rc_box_acquire(saved) : NULL;
    grant->interrupted = granted;
    grant->allows_profiling = saved && saved->allows_profiling;
    grant->scratch = saved ? saved->scratch : NULL;
    granted = grant;
    return grant;
}

void reach_leave(const ReachScope *scope)
{
    granted = (*scope)->interrupted;
    grant_release(*scope);
}

ReachScope reach_grant(const char *path, Access access)
{
    Grant *grant = reach_restore(granted);
    grant->path = g_strdup(path);
    grant->access = access;
    return grant;
}

ReachScope reach_grant_scratch(const char *directory)
{
    Grant *grant = reach_grant(directory, ACCESS_WRITE);
    grant->scratch = grant->path;
    return grant;
}

const char *reach_scratch(void)
{
    return granted ? granted->scratch : NULL;
}

ReachScope reach_grant_profiling(bool is_granted)
{
    Grant *grant = reach_restore(granted);
    grant->allows_profiling = is_granted;
    return grant;
}

bool reach_includes_profiling(void)
{
    return granted && granted->allows_profiling;
}

static void rule_free(void *memory)
{
    Rule *rule = memory;
    g_free(rule->path);
    g_free(rule);
}

/* By a directory that jobs can neither enter nor, not being its owner, open up. */
static bool is_locked_away(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        const bool is_refused = errno == EACCES;
        g_autofree char *parent = g_path_get_dirname(path);
        return is_refused && strcmp(parent, path) != 0 && is_locked_away(parent);
    }
    g_autofree char *inside = g_build_filename(path, ".", NULL);
    return job_user_id() != 0 && status.st_uid != job_user_id() && stat(inside, &status) != 0 &&
           errno == EACCES;
}

static bool add_rule(GPtrArray *rules, const char *path, Access access, GError **error)
{
    if (is_locked_away(path)) {
        return true;
    }
    g_autofree char *real = realpath(path, NULL);
    struct stat status;
    if (!real || stat(real, &status) != 0) {
        return errno == ENOENT || errno == ENOTDIR ||
               fail(error, ERROR_FAILED, "cannot keep measured code from %s: %s", path,
                    g_strerror(errno));
    }
    /* A configuration may have come through a pipe, or be /dev/null. */
    if (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)) {
        const Rule rule = {g_steal_pointer(&real), access, S_ISDIR(status.st_mode)};
        g_ptr_array_add(rules, g_memdup2(&rule, sizeof rule));
    }
    return true;
}

/* Root owns the disks, and needs no capability to read any file from them. */
static void *list_disks(void *unused)
{
    (void)unused;
    GPtrArray *disks = g_ptr_array_new();
    g_auto(GStrv) names = list_directory("/dev", NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename("/dev", *name, NULL);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISBLK(status.st_mode)) {
            g_ptr_array_add(disks, g_steal_pointer(&path));
        }
    }
    return disks;
}

static bool add_standing_rules(GPtrArray *rules, GError **error)
{
    static GOnce listing = G_ONCE_INIT;
    const GPtrArray *disks = job_user_id() == 0 ? g_once(&listing, list_disks, NULL) : NULL;
    EACH (const char, disk, disks) {
        if (!add_rule(rules, disk, ACCESS_NONE, error)) {
            return false;
        }
    }
    g_autoptr(Json) paths = reach_list_hidden();
    JSON_EACH (path, paths) {
        if (!add_rule(rules, json_object_get_string(path), ACCESS_NONE, error)) {
            return false;
        }
    }
    /* Whoever started us asked for these files, wherever they are to go. */
    const char *captures = g_getenv(CAPTURE_VARIABLE);
    if (captures && !add_rule(rules, captures, ACCESS_WRITE, error)) {
        return false;
    }
    /* Later jobs run the worker, and are built with the header. */
    g_autofree char *installed = installed_path(NULL);
    return add_rule(rules, installed, ACCESS_READ, error);
}

static int compare_rules(const void *left, const void *right)
{
    return strcmp((*(const Rule *const *)left)->path, (*(const Rule *const *)right)->path);
}

Access rules_access(const GPtrArray *rules, const char *real_path)
{
    Access access = ACCESS_WRITE;
    EACH (const Rule, rule, rules) {
        if (path_is_under(real_path, rule->path)) {
            access = rule->access;
        }
    }
    return access;
}

Access rules_least_access_under(const GPtrArray *rules, const char *real_path)
{
    Access least = rules_access(rules, real_path);
    EACH (const Rule, rule, rules) {
        if (path_is_under(rule->path, real_path)) {
            least = MIN(least, rule->access);
        }
    }
    return least;
}

/* Of two rules for one path the first holds, so no grant can undo the hiding of that very path. */
static GPtrArray *simplify(GPtrArray *rules)
{
    g_ptr_array_sort(rules, compare_rules);
    GPtrArray *needed = g_ptr_array_new_with_free_func(rule_free);
    const char *previous = "";
    EACH (const Rule, rule, rules) {
        if (strcmp(rule->path, previous) != 0 && rules_access(needed, rule->path) != rule->access) {
            const Rule copy = {g_strdup(rule->path), rule->access, rule->is_directory};
            g_ptr_array_add(needed, g_memdup2(&copy, sizeof copy));
        }
        previous = rule->path;
    }
    return needed;
}

GPtrArray *reach_rules(GError **error)
{
    g_auto(JobUserScope) scope = job_user_enter();
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(rule_free);
    if (!add_standing_rules(rules, error)) {
        return NULL;
    }
    for (const Grant *grant = granted; grant; grant = grant->earlier) {
        if (grant->path && !add_rule(rules, grant->path, grant->access, error)) {
            return NULL;
        }
    }
    return simplify(rules);
}

bool reach_has_limits_under(const char *directory)
{
    g_autoptr(GPtrArray) rules = reach_rules(NULL);
    g_autofree char *real = realpath(directory, NULL);
    return real && rules_least_access_under(rules, real) != ACCESS_WRITE;
}

static bool check_real_path(const char *path, const char *real, Access access, GError **error)
{
    g_autoptr(GPtrArray) rules = reach_rules(error);
    if (!rules) {
        return false;
    }
    /* There, "self" would be this process, with its environment and its memory. */
    const bool is_ours = path_is_under(real, "/proc");
    return (!is_ours && rules_access(rules, real) >= access) ||
           fail(error, ERROR_INPUT, "%s is out of a job's reach", path);
}

bool reach_check(const char *path, Access access, GError **error)
{
    g_autofree char *nearest = nearest_existing_path(path);
    g_autofree char *real = realpath(nearest, NULL);
    return real ? check_real_path(path, real, access, error)
                : fail(error, ERROR_INPUT, "cannot find %s: %s", path, g_strerror(errno));
}

/* Asks where the descriptor has led, since the path may lead elsewhere by now. */
static bool check_opened(const char *path, const char *handle, GError **error)
{
    g_autofree char *real = g_file_read_link(handle, error);
    if (!real || !check_real_path(path, real, ACCESS_READ, error)) {
        return false;
    }
    struct stat status;
    return (stat(handle, &status) == 0 && S_ISREG(status.st_mode) &&
            !g_str_has_suffix(real, " (deleted)")) ||
           fail(error, ERROR_INPUT, "%s is not a regular file", path);
}

int reach_open(const char *path, GError **error)
{
    /* Closing any other kind of descriptor for the database would drop this process's locks. */
    const int found = open(path, O_PATH | O_CLOEXEC);
    if (found < 0) {
        fail(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
        return -1;
    }
    g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", found);
    const bool is_allowed = check_opened(path, handle, error);
    const int fd = is_allowed ? open(handle, O_RDONLY | O_CLOEXEC) : -1;
    if (is_allowed && fd < 0) {
        fail(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    }
    close(found);
    return fd;
}

GBytes *reach_read(const char *path, GError **error)
{
    const int fd = reach_open(path, error);
    if (fd < 0) {
        return NULL;
    }
    g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", fd);
    GBytes *contents = read_file(handle, error);
    close(fd);
    return contents;
}

char *reach_read_text(const char *path, GError **error)
{
    g_autoptr(GBytes) contents = reach_read(path, error);
    if (!contents) {
        return NULL;
    }
    gsize size;
    const char *bytes = g_bytes_get_data(contents, &size);
    return g_strndup(size ? bytes : "", size);
}

char *reach_hash(const char *path, GError **error)
{
    g_autoptr(GBytes) contents = reach_read(path, error);
    return contents ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents) : NULL;
}
