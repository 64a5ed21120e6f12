/* Runs a program on a kernel that seems to lack something: without namespaces,landlock PROGRAM...
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool refuse(unsigned call, unsigned error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("usage: without [namespaces][,landlock] PROGRAM...\n", stderr);
        return EXIT_FAILURE;
    }
    if ((!strstr(argv[1], "namespaces") || refuse(SYS_unshare, EPERM)) &&
        (!strstr(argv[1], "landlock") || refuse(SYS_landlock_create_ruleset, ENOSYS))) {
        execvp(argv[2], argv + 2);
    }
    perror(argv[2]);
    return EXIT_FAILURE;
}
