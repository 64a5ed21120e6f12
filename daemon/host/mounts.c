#include "host/mounts.h"

#include "host/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { SHORT_TEXT = 64 };

static bool write_setting(const char *path, const char *text)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0) {
        return false;
    }
    const bool is_written = write(fd, text, strlen(text)) > 0;
    return close(fd) == 0 && is_written;
}

static bool map_to_itself(const char *map, unsigned id)
{
    char line[SHORT_TEXT];
    char *end = stpcpy(append_number(line, id), " ");
    stpcpy(append_number(end, id), " 1");
    return write_setting(map, line);
}

static bool cover_directory(const char *path)
{
    return mount("warptrend", path, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0755") == 0;
}

/* What the host mounts later still arrives, as an automounted home must; nothing goes back. */
bool mounts_unshare(void)
{
    return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
}

bool mounts_unshare_as_user(void)
{
    const uid_t user = geteuid();
    const gid_t group = getegid();
    /* The maps of a process that is not dumpable belong to root. */
    const bool is_inside = prctl(PR_SET_DUMPABLE, 1) == 0 && unshare(CLONE_NEWUSER) == 0 &&
                           write_setting("/proc/self/setgroups", "deny") &&
                           map_to_itself("/proc/self/uid_map", user) &&
                           map_to_itself("/proc/self/gid_map", group) &&
                           prctl(PR_SET_DUMPABLE, 0) == 0 && mounts_unshare();
    /* In here root's files seem to be nobody's, and ssh will not start if it includes one. */
    return is_inside && (cover_directory("/etc/ssh/ssh_config.d") || errno == ENOENT);
}

/* A user namespace may not drop a restriction that the mount came with. */
static bool make_read_only(const char *path, unsigned long flags)
{
    struct statvfs status;
    if (statvfs(path, &status) != 0) {
        return false;
    }
    flags |= status.f_flag & (unsigned long)(ST_NOSUID | ST_NODEV | ST_NOEXEC);
    return mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | flags, NULL) == 0;
}

/* Not even root can open a device on a mount that allows none. */
static bool cover_file(const char *path)
{
    return mount("/dev/null", path, NULL, MS_BIND, NULL) == 0 && make_read_only(path, MS_NODEV);
}

bool mounts_cover_files(const GPtrArray *rules)
{
    EACH (const Rule, rule, rules) {
        struct stat status;
        if (rule->access != ACCESS_NONE || rule->is_directory) {
            continue;
        }
        const bool is_covered = stat(rule->path, &status) == 0 && S_ISCHR(status.st_mode);
        if (!is_covered && !cover_file(rule->path) && errno != ENOENT) {
            return false;
        }
    }
    return true;
}

static bool make_mount_point(const char *path)
{
    char partial[PATH_MAX];
    if (access(path, F_OK) == 0) {
        return true;
    }
    for (size_t length = 1; length <= strlen(path); length++) {
        if (path[length] == '/' || path[length] == '\0') {
            *(char *)mempcpy(partial, path, length) = '\0';
            if (access(partial, F_OK) != 0 && mkdir(partial, 0755) != 0) {
                return false;
            }
        }
    }
    return true;
}

static bool show(const Rule *rule, int source)
{
    char handle[SHORT_TEXT];
    append_number(stpcpy(handle, "/proc/self/fd/"), (unsigned)source);
    return make_mount_point(rule->path) &&
           mount(handle, rule->path, NULL, MS_BIND | MS_REC, NULL) == 0 &&
           (rule->access == ACCESS_WRITE || make_read_only(rule->path, 0));
}

/* Those of that length. Rules that share one are neighbours. */
static bool pin_ancestors(const GPtrArray *rules, const char *stash, size_t length)
{
    char copy[2 * PATH_MAX];
    const char *previous = "";
    EACH (const Rule, rule, rules) {
        const bool has_ancestor = strlen(rule->path) > length && rule->path[length] == '/';
        if (!has_ancestor || strncmp(rule->path, previous, length + 1) == 0) {
            continue;
        }
        previous = rule->path;
        *(char *)mempcpy(copy, rule->path, length) = '\0';
        if (rules_access(rules, copy) != ACCESS_WRITE) {
            continue;
        }
        *(char *)mempcpy(stpcpy(copy, stash), rule->path, length) = '\0';
        if (!cover_directory(copy)) {
            return false;
        }
    }
    return true;
}

/*
 * Renaming a directory above a hidden one would carry that out from under the next process's
 * cover. No directory can be renamed while it is a mount point anywhere in the namespace, so they
 * become that in a copy of the tree, which is then hidden: in the tree itself, the mounts would
 * stop files being renamed across them.
 */
static bool pin(const GPtrArray *rules)
{
    const char *stash = NULL;
    size_t longest = 0;
    EACH (const Rule, rule, rules) {
        longest = MAX(longest, strlen(rule->path));
        if (!stash && rule->access == ACCESS_NONE && rule->is_directory) {
            stash = rule->path;
        }
    }
    if (!stash) {
        return true;
    }
    if (mount("/", stash, NULL, MS_BIND | MS_REC, NULL) != 0) {
        return false;
    }
    /* Deepest first, or a pin would hide the next one's place. */
    for (size_t length = longest; length > 0; length--) {
        if (!pin_ancestors(rules, stash, length)) {
            return false;
        }
    }
    return true;
}

static bool place(const Rule *rule, int source)
{
    if (rule->access != ACCESS_NONE) {
        return show(rule, source);
    }
    return !rule->is_directory || cover_directory(rule->path);
}

bool mounts_apply(const GPtrArray *rules, int *sources)
{
    EACH (const Rule, rule, rules) {
        const bool is_shown = rule->access != ACCESS_NONE;
        sources[rule_index] = is_shown ? open(rule->path, O_PATH | O_CLOEXEC) : -1;
        if (is_shown && sources[rule_index] < 0) {
            return false;
        }
    }
    if (!pin(rules)) {
        return false;
    }
    EACH (const Rule, rule, rules) {
        if (!place(rule, sources[rule_index])) {
            return false;
        }
    }
    /* Only now that they hold the mount points for what shows through them. */
    EACH (const Rule, rule, rules) {
        if (rule->access == ACCESS_NONE && rule->is_directory && !make_read_only(rule->path, 0)) {
            return false;
        }
    }
    return mounts_cover_files(rules);
}
