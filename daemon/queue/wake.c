#include "queue/wake.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/inotify.h>
#include <unistd.h>

struct WakeListener {
    int fd;
    guint source;
    void (*callback)(void *data);
    void *data;
};

char *wake_path(const char *data_directory, const char *name)
{
    return g_build_filename(data_directory, name, NULL);
}

void wake_send(const char *data_directory, const char *name)
{
    g_autofree char *path = wake_path(data_directory, name);
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || close(fd) != 0) {
        say("cannot write %s: %s", path, g_strerror(errno));
    }
}

static gboolean on_readable(int fd, GIOCondition condition, void *data)
{
    (void)condition;
    const WakeListener *listener = data;
    struct inotify_event event; /* one about a file has no name after it */
    while (read(fd, &event, sizeof event) > 0) {
    }
    listener->callback(listener->data);
    return G_SOURCE_CONTINUE;
}

WakeListener *wake_listen(const char *data_directory, const char *const *names,
                          void (*callback)(void *data), void *data, GError **error)
{
    const int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    for (const char *const *name = names; *name; name++) {
        g_autofree char *path = wake_path(data_directory, *name);
        wake_send(data_directory, *name); /* makes the file */
        if (fd < 0 || inotify_add_watch(fd, path, IN_CLOSE_WRITE) < 0) {
            fail(error, ERROR_FAILED, "cannot watch %s: %s", path, g_strerror(errno));
            if (fd >= 0) {
                close(fd);
            }
            return NULL;
        }
    }
    WakeListener *listener = g_new(WakeListener, 1);
    *listener = (WakeListener){.fd = fd, .callback = callback, .data = data};
    listener->source = g_unix_fd_add(fd, G_IO_IN, on_readable, listener);
    return listener;
}

void wake_listener_free(WakeListener *listener)
{
    g_source_remove(listener->source);
    close(listener->fd);
    g_free(listener);
}
