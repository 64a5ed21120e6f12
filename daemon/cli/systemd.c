#include "cli/systemd.h"

#include <errno.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static size_t path_length;

void systemd_notify(const char *state)
{
    const int fd = path_length ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (fd < 0) {
        return;
    }
    const socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + path_length);
    if (sendto(fd, state, strlen(state), MSG_DONTWAIT, (struct sockaddr *)&address, length) < 0) {
        say("cannot notify systemd: %s", g_strerror(errno));
    }
    close(fd);
}

static gboolean on_watchdog(void *unused)
{
    (void)unused;
    systemd_notify("WATCHDOG=1");
    return G_SOURCE_CONTINUE;
}

void systemd_start(void)
{
    const char *path = g_getenv("NOTIFY_SOCKET");
    if (path && strlen(path) < sizeof address.sun_path) {
        path_length = g_strlcpy(address.sun_path, path, sizeof address.sun_path);
        if (*path == '@') {
            address.sun_path[0] = '\0'; /* an abstract address */
        }
    }
    const char *deadline = g_getenv("WATCHDOG_USEC");
    const guint64 third_in_ms = deadline ? g_ascii_strtoull(deadline, NULL, 10) / 3000 : 0;
    if (third_in_ms > 0) {
        g_timeout_add((guint)MIN(third_in_ms, G_MAXUINT), on_watchdog, NULL);
    }
    g_unsetenv("NOTIFY_SOCKET");
    g_unsetenv("WATCHDOG_USEC");
}
