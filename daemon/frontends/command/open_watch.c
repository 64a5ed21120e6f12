#include "frontends/command/open_watch.h"

#include <errno.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

#define PYTHON_CACHE "__pycache__"

struct OpenWatch {
    int fd;
    bool is_complete;
    GHashTable *directories; /* paths from the root, by watch descriptor */
    GHashTable *opened;
    GCancellable *stop;
    GThread *reader; /* the kernel's queue is too short for a whole build */
};

static void add_directory(OpenWatch *watch, const char *root, const char *name)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    const int descriptor = inotify_add_watch(watch->fd, path, IN_OPEN | IN_ONLYDIR);
    if (descriptor >= 0) {
        g_hash_table_insert(watch->directories, GINT_TO_POINTER(descriptor), g_strdup(name));
    } else if (errno != ENOENT && errno != ENOTDIR) {
        watch->is_complete = false;
    }
}

static void note(OpenWatch *watch, const struct inotify_event *event)
{
    const char *directory = g_hash_table_lookup(watch->directories, GINT_TO_POINTER(event->wd));
    watch->is_complete &= !(event->mask & IN_Q_OVERFLOW);
    if (!directory || event->len == 0 || (event->mask & IN_ISDIR)) {
        return;
    }
    if (g_str_has_suffix(directory, PYTHON_CACHE)) {
        const int parent = (int)(strlen(directory) - strlen(PYTHON_CACHE));
        const int module = (int)strcspn(event->name, ".");
        g_hash_table_add(watch->opened,
                         g_strdup_printf("%.*s%.*s.py", parent, directory, module, event->name));
    } else {
        g_hash_table_add(watch->opened, g_build_filename(directory, event->name, NULL));
    }
}

static void drain(OpenWatch *watch)
{
    alignas(struct inotify_event) char events[1 << 14];
    for (;;) {
        const ssize_t size = TEMP_FAILURE_RETRY(read(watch->fd, events, sizeof events));
        if (size <= 0) {
            return;
        }
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            note(watch, event);
            at += sizeof *event + event->len;
        }
    }
}

static void *read_events(void *context)
{
    OpenWatch *watch = context;
    GPollFD fds[2] = {{.fd = watch->fd, .events = G_IO_IN}};
    if (!g_cancellable_make_pollfd(watch->stop, &fds[1])) {
        return NULL;
    }
    while (!g_cancellable_is_cancelled(watch->stop)) {
        g_poll(fds, G_N_ELEMENTS(fds), -1);
        drain(watch);
    }
    g_cancellable_release_fd(watch->stop);
    return NULL;
}

OpenWatch *open_watch_start(const char *root, const GPtrArray *files)
{
    OpenWatch *watch = g_new(OpenWatch, 1);
    *watch = (OpenWatch){
        .fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
        .directories = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .opened = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .stop = g_cancellable_new(),
    };
    watch->is_complete = watch->fd >= 0;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const char, file, files) {
        const char *slash = strrchr(file, '/');
        g_autofree char *directory = g_strndup(file, slash ? (size_t)(slash - file) : 0);
        if (watch->is_complete && g_hash_table_add(seen, g_strdup(directory))) {
            g_autofree char *cache = g_build_filename(directory, PYTHON_CACHE, NULL);
            add_directory(watch, root, directory);
            add_directory(watch, root, cache);
        }
    }
    if (watch->is_complete) {
        watch->reader = g_thread_new("open-watch", read_events, watch);
    }
    return watch;
}

GHashTable *open_watch_finish(OpenWatch *watch)
{
    g_autoptr(GHashTable) opened = watch->opened;
    if (watch->reader) {
        g_cancellable_cancel(watch->stop);
        g_thread_join(watch->reader);
        drain(watch);
    }
    if (watch->fd >= 0) {
        close(watch->fd);
    }
    const bool is_complete = watch->is_complete;
    g_hash_table_unref(watch->directories);
    g_object_unref(watch->stop);
    g_free(watch);
    return is_complete ? g_steal_pointer(&opened) : NULL;
}
