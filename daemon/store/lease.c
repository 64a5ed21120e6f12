#include "store/lease.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Whoever has the database open locks one byte of a file: all users of a rollback journal the same
 * one, and users of a write-ahead log that of their kernel. Any other lock is then a conflict. */
enum { SHARED_BYTE = 1, FIRST_KERNEL_BYTE = 2, KERNEL_BYTES = 1 << 30 };

struct Lease {
    int fd;
    bool is_shared;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lease, lease_free)

void lease_free(Lease *lease)
{
    close(lease->fd);
    g_free(lease);
}

bool lease_is_shared(const Lease *lease)
{
    return lease->is_shared;
}

static bool is_of_network(uint32_t file_system)
{
    static const uint32_t types[] = {
        0x00006969, /* NFS */
        0x0BD00BD0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x00C36400, /* Ceph */
        0xAAD7AAEA, /* PanFS */
        0x18031977, /* Weka */
        0xFF534D42, /* CIFS */
        0xFE534D42, /* SMB2 */
        0x5346414F, /* OpenAFS */
        0x6B414653, /* kAFS */
        0x01161970, /* GFS2 */
        0x7461636F, /* OCFS2 */
        0x01021997, /* 9P */
        0x65735546, /* FUSE: Gluster, sshfs, virtiofs and whatever else */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (types[i] == file_system) {
            return true;
        }
    }
    return false;
}

/* Containers on one kernel share its memory, whatever their host names are. */
static bool find_kernel_byte(off_t *byte, GError **error)
{
    g_autofree char *boot = NULL;
    if (!g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, error)) {
        return false;
    }
    *byte = FIRST_KERNEL_BYTE + g_str_hash(boot) % KERNEL_BYTES;
    return true;
}

/* A length of 0 reaches to the end. */
static bool is_locked(int fd, off_t start, off_t length, bool *locked)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = length};
    const bool is_known = fcntl(fd, F_OFD_GETLK, &lock) == 0;
    *locked |= is_known && lock.l_type != F_UNLCK;
    return is_known;
}

static bool lock_byte(const Lease *lease, off_t byte, const char *directory, GError **error)
{
    struct flock own = {.l_type = F_RDLCK, .l_start = byte, .l_len = 1};
    bool is_taken = false;
    if (fcntl(lease->fd, F_OFD_SETLK, &own) != 0 || !is_locked(lease->fd, 0, byte, &is_taken) ||
        !is_locked(lease->fd, byte + 1, 0, &is_taken)) {
        return fail(error, ERROR_FAILED,
                    "%s is on a file system that cannot lock (%s); give --data a local directory",
                    directory, g_strerror(errno));
    }
    return !is_taken || fail(error, ERROR_UNAVAILABLE,
                             "another host is using %s; work through its daemon with --server, or "
                             "give --data a directory of this host's own",
                             directory);
}

/* Whether it is mounted so that other hosts never learn of this one's locks. */
static bool has_private_locks(const char *directory)
{
    static const char *const options[] = {"nolock", "local_lock=all", "local_lock=posix",
                                          "localflock", "nobrl"};
    g_autofree char *path = realpath(directory, NULL);
    FILE *mounts = path ? setmntent("/proc/self/mounts", "re") : NULL;
    bool is_private = false;
    size_t longest = 0;
    struct mntent mount;
    char text[4 * PATH_MAX];
    while (mounts && getmntent_r(mounts, &mount, text, sizeof text)) {
        if (strlen(mount.mnt_dir) < longest || !path_is_under(path, mount.mnt_dir)) {
            continue;
        }
        longest = strlen(mount.mnt_dir);
        is_private = false;
        for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
            is_private |= hasmntopt(&mount, options[i]) != NULL;
        }
    }
    g_clear_pointer(&mounts, endmntent);
    return is_private;
}

/* Without locks, nothing shows when another host has finished. A link is made whole or not at all.
 */
static bool keep_to_one_host(const char *directory, GError **error)
{
    g_autofree char *path = g_build_filename(directory, "host", NULL);
    if (symlink(g_get_host_name(), path) != 0 && errno != EEXIST) {
        return fail(error, ERROR_FAILED, "cannot write %s: %s", path, g_strerror(errno));
    }
    g_autofree char *owner = g_file_read_link(path, error);
    return owner && (strcmp(owner, g_get_host_name()) == 0 ||
                     fail(error, ERROR_UNAVAILABLE,
                          "%s belongs to the host %s, since its file system shares no locks; give "
                          "--data another directory, or remove %s once that host has stopped",
                          directory, owner, path));
}

Lease *lease_take(const char *data_directory, GError **error)
{
    g_autofree char *path = g_build_filename(data_directory, "hosts.lock", NULL);
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        return fail_null(error, ERROR_FAILED, "cannot open %s: %s", path, g_strerror(errno));
    }
    g_autoptr(Lease) lease = g_memdup2(&(Lease){.fd = fd}, sizeof(Lease));
    struct statfs file_system;
    if (statfs(data_directory, &file_system) != 0) {
        return fail_null(error, ERROR_FAILED, "cannot examine %s: %s", data_directory,
                         g_strerror(errno));
    }
    lease->is_shared = is_of_network((uint32_t)file_system.f_type);
    off_t byte = SHARED_BYTE;
    const bool is_taken = (lease->is_shared ? !has_private_locks(data_directory) ||
                                                  keep_to_one_host(data_directory, error)
                                            : find_kernel_byte(&byte, error)) &&
                          lock_byte(lease, byte, data_directory, error);
    return is_taken ? g_steal_pointer(&lease) : NULL;
}
