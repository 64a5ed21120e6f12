/* Preloaded, it makes every directory seem to be on NFS. */
#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

__attribute__((visibility("default"))) int statfs(const char *file, struct statfs *buf)
{
    const int status = (int)syscall(SYS_statfs, file, buf);
    buf->f_type = NFS_SUPER_MAGIC;
    return status;
}
