#include "probe/doorbell.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

bool doorbell_ring(const char *message)
{
    const char *name = getenv(DOORBELL_VARIABLE);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!name || strlen(name) >= sizeof address.sun_path) {
        return false;
    }
    memcpy(address.sun_path + 1, name, strlen(name));
    const socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return false;
    }
    char answer;
    const bool was_heard =
        TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, length)) == 0 &&
        TEMP_FAILURE_RETRY(send(fd, message, strlen(message), MSG_NOSIGNAL)) > 0 &&
        TEMP_FAILURE_RETRY(recv(fd, &answer, sizeof answer, 0)) == 0;
    close(fd);
    return was_heard;
}
