#include "host/job_user.h"

#include "base/files.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_GROUPS = 256 };

static struct {
    char *name; /* NULL if there is no such user */
    char *home;
    uid_t uid;
    gid_t gid;
    gid_t groups[MAX_GROUPS];
    int group_count;
} user;

bool job_user_set(const char *name, const char *files, const char *data, GError **error)
{
    const struct passwd *entry = getpwnam(name);
    if (!entry || entry->pw_uid == 0) {
        return fail(error, ERROR_INPUT, "run_as: there is no user %s, or it is root", name);
    }
    if (geteuid() != 0) {
        return fail(error, ERROR_INPUT, "run_as needs a daemon that was started as root");
    }
    if (path_is_under(files, data)) {
        return fail(error, ERROR_INPUT, "run_as needs `files` outside the data directory");
    }
    user.uid = entry->pw_uid;
    user.gid = entry->pw_gid;
    user.home = g_strdup(entry->pw_dir);
    user.group_count = MAX_GROUPS;
    if (!make_directory(files, error) || !make_directory(data, error)) {
        return false;
    }
    if (getgrouplist(name, user.gid, user.groups, &user.group_count) < 0 ||
        setgroups(0, NULL) != 0 || lchown(files, user.uid, user.gid) != 0 ||
        chmod(data, 0700) != 0) {
        return fail(error, ERROR_FAILED, "cannot prepare to run as %s: %s", name,
                    g_strerror(errno));
    }
    user.name = g_strdup(name);
    return true;
}

/* Unlike the other ids, these two are each thread's own. */
JobUserScope job_user_enter(void)
{
    if (!user.name) {
        return false;
    }
    setfsgid(user.gid);
    const bool was_outside = (uid_t)setfsuid(user.uid) != user.uid;
    if ((uid_t)setfsuid(user.uid) != user.uid) {
        g_error("cannot act as %s", user.name);
    }
    return was_outside;
}

void job_user_leave(const JobUserScope *scope)
{
    if (*scope) {
        setfsuid(geteuid());
        setfsgid(getegid());
    }
}

uid_t job_user_id(void)
{
    return user.name ? user.uid : geteuid();
}

bool job_user_become(void)
{
    return !user.name || (setgroups((size_t)user.group_count, user.groups) == 0 &&
                          setresgid(user.gid, user.gid, user.gid) == 0 &&
                          setresuid(user.uid, user.uid, user.uid) == 0);
}

char **job_user_environment(char **environment)
{
    if (user.name) {
        environment = g_environ_setenv(environment, "HOME", user.home, true);
        environment = g_environ_setenv(environment, "USER", user.name, true);
        environment = g_environ_setenv(environment, "LOGNAME", user.name, true);
    }
    return environment;
}
