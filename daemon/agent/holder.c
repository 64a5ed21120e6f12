#include "agent/holder.h"

#include "host/processes.h"

#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>
#include <gio/gunixsocketaddress.h>
#include <glib-unix.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { JOIN_TRIES = 600, JOIN_PAUSE_MICROSECONDS = 50000 };

typedef struct {
    Agent *agent;
    GSocket *listener;
    GMainLoop *loop;
    double patience;
    int64_t last_busy;

    /* The connection that is being served, on a thread of its own. */
    GSocket *client;
    GCancellable *cutting;
    GThread *serving;
    int has_served;
} Holder;

static GSocket *new_socket(GError **error)
{
    return g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_STREAM, 0, error);
}

/* It needs no file system, and goes with the process. */
static GSocketAddress *address_of(const char *name)
{
    return g_unix_socket_address_new_with_type(name, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT);
}

/* Confinement sets that flag, and nothing can clear it. True also if the process has gone. */
static bool is_confined(pid_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", process);
    g_autofree char *status = NULL;
    return !g_file_get_contents(path, &status, NULL, NULL) ||
           (strstr(status, "\nNoNewPrivs:\t1") && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1);
}

/* Neither another user of the machine, nor code that this job or another is measuring. */
static bool is_trusted(GSocket *peer)
{
    g_autoptr(GCredentials) credentials = g_socket_get_credentials(peer, NULL);
    if (!credentials || g_credentials_get_unix_user(credentials, NULL) != geteuid()) {
        return false;
    }
    const pid_t process = g_credentials_get_unix_pid(credentials, NULL);
    return !process_descends_from(process, getpid()) && !is_confined(process);
}

static void *serve(void *data)
{
    Holder *holder = data;
    const int fd = g_socket_get_fd(holder->client);
    agent_serve(holder->agent,
                (ConduitEnds){.input = fd, .output = fd, .cancellable = holder->cutting});
    g_socket_shutdown(holder->client, true, true, NULL);
    g_atomic_int_set(&holder->has_served, true);
    return NULL;
}

static void end_connection(Holder *holder)
{
    g_cancellable_cancel(holder->cutting);
    g_clear_pointer(&holder->serving, g_thread_join);
    g_clear_object(&holder->cutting);
    g_clear_object(&holder->client);
}

/* The newest wins: the one before may be that of a daemon that has died. */
static gboolean on_connection(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition,
                              void *data)
{
    Holder *holder = data;
    g_autoptr(GSocket) client = g_socket_accept(holder->listener, NULL, NULL);
    if (client && is_trusted(client)) {
        end_connection(holder);
        holder->client = g_steal_pointer(&client);
        holder->cutting = g_cancellable_new();
        holder->has_served = false;
        holder->last_busy = g_get_monotonic_time();
        holder->serving = g_thread_new("connection", serve, holder);
    }
    return G_SOURCE_CONTINUE;
}

static bool is_busy(Holder *holder)
{
    if (holder->serving && !g_atomic_int_get(&holder->has_served)) {
        return true;
    }
    return holder->agent->step && !step_has_ended(holder->agent->step);
}

static gboolean on_tick(void *data)
{
    Holder *holder = data;
    const int64_t now = g_get_monotonic_time();
    if (is_busy(holder)) {
        holder->last_busy = now;
    } else if ((double)(now - holder->last_busy) > holder->patience * G_USEC_PER_SEC) {
        g_main_loop_quit(holder->loop);
    }
    return G_SOURCE_CONTINUE;
}

static gboolean on_signal(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

bool holder_run(Agent *agent, const char *name, double patience, GError **error)
{
    g_autoptr(GSocketAddress) address = address_of(name);
    g_autoptr(GSocket) listener = new_socket(error);
    if (!listener || !g_socket_bind(listener, address, false, error) ||
        !g_socket_listen(listener, error)) {
        return false;
    }
    g_socket_set_blocking(listener, false);
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, false);
    Holder holder = {.agent = agent,
                     .listener = listener,
                     .loop = loop,
                     .patience = patience,
                     .last_busy = g_get_monotonic_time()};
    g_unix_fd_add(g_socket_get_fd(listener), G_IO_IN, on_connection, &holder);
    g_timeout_add_seconds(1, on_tick, &holder);
    g_unix_signal_add(SIGTERM, on_signal, loop);
    g_main_loop_run(loop);
    end_connection(&holder);
    return true;
}

/* An engine calls an allocation ready a little before its main process is. */
static GSocket *reach_holder(const char *name, GError **error)
{
    g_autoptr(GSocketAddress) address = address_of(name);
    for (int tries = 0; tries < JOIN_TRIES; tries++) {
        g_autoptr(GSocket) socket = new_socket(error);
        if (!socket) {
            return NULL;
        }
        if (g_socket_connect(socket, address, NULL, NULL) && is_trusted(socket)) {
            return g_steal_pointer(&socket);
        }
        g_usleep(JOIN_PAUSE_MICROSECONDS);
    }
    return fail_null(error, ERROR_UNAVAILABLE, "no agent holds %s on %s", name, g_get_host_name());
}

static void *pass_input(void *data)
{
    g_autoptr(GSocketConnection) connection = data;
    g_autoptr(GInputStream) input = g_unix_input_stream_new(STDIN_FILENO, false);
    g_output_stream_splice(g_io_stream_get_output_stream(G_IO_STREAM(connection)), input,
                           G_OUTPUT_STREAM_SPLICE_NONE, NULL, NULL);
    g_socket_shutdown(g_socket_connection_get_socket(connection), false, true, NULL);
    return NULL;
}

bool holder_join(const char *name, GError **error)
{
    g_autoptr(GSocket) socket = reach_holder(name, error);
    if (!socket) {
        return false;
    }
    g_autoptr(GSocketConnection) connection = g_socket_connection_factory_create_connection(socket);
    g_autoptr(GOutputStream) output = g_unix_output_stream_new(STDOUT_FILENO, false);
    g_thread_unref(g_thread_new("input", pass_input, g_object_ref(connection)));
    return g_output_stream_splice(output, g_io_stream_get_input_stream(G_IO_STREAM(connection)),
                                  G_OUTPUT_STREAM_SPLICE_NONE, NULL, error) >= 0;
}
