#include "frontends/command/doorbell.h"

#include "base/files.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct Doorbell {
    int socket;
    uid_t user;
    struct sockaddr_un address; /* abstract: its name follows a zero byte */
};

Doorbell *doorbell_new(const char *directory, GError **error)
{
    g_autofree char *random = g_uuid_string_random();
    Doorbell doorbell = {.address.sun_family = AF_UNIX};
    char *name = doorbell.address.sun_path + 1;
    g_snprintf(name, sizeof doorbell.address.sun_path - 1, "warptrend-%s", random);
    const socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
    struct stat status;
    doorbell.socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (doorbell.socket >= 0 && stat(directory, &status) == 0 &&
        bind(doorbell.socket, (struct sockaddr *)&doorbell.address, length) == 0 &&
        listen(doorbell.socket, SOMAXCONN) == 0) {
        doorbell.user = status.st_uid;
        return g_memdup2(&doorbell, sizeof doorbell);
    }
    fail(error, ERROR_FAILED, "cannot listen for the command's use of a GPU: %s",
         g_strerror(errno));
    if (doorbell.socket >= 0) {
        close(doorbell.socket);
    }
    return NULL;
}

void doorbell_free(Doorbell *doorbell)
{
    close(doorbell->socket);
    g_free(doorbell);
}

int doorbell_fd(const Doorbell *doorbell)
{
    return doorbell->socket;
}

char **doorbell_environment(const Doorbell *doorbell, char **environment)
{
    g_autofree char *probe = installed_path("libwarptrend-probe.so");
    /* A profiler that the user has put there stays. */
    environment = g_environ_setenv(environment, "CUDA_INJECTION64_PATH", probe, false);
    return g_environ_setenv(environment, DOORBELL_VARIABLE, doorbell->address.sun_path + 1, true);
}

bool doorbell_listen(Doorbell *doorbell, Ring *ring)
{
    *ring = (Ring){.connection = accept4(doorbell->socket, NULL, NULL, SOCK_CLOEXEC)};
    if (ring->connection < 0) {
        return false;
    }
    const struct timeval patience = {.tv_sec = 5};
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(ring->connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        (peer.uid != doorbell->user && peer.uid != 0) ||
        setsockopt(ring->connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
        TEMP_FAILURE_RETRY(recv(ring->connection, ring->message, sizeof ring->message - 1, 0)) <=
            0) {
        doorbell_answer(ring);
        return false;
    }
    ring->process = peer.pid;
    return true;
}

void doorbell_answer(const Ring *ring)
{
    /* Explicit, because a child between fork and exec shares the descriptor. */
    shutdown(ring->connection, SHUT_RDWR);
    close(ring->connection);
}
