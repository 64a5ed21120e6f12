#include "api/connections.h"

#include <sys/socket.h>

typedef struct {
    GList link;
    int socket;
    bool is_working;
    bool is_dropped;
} Client;

struct Connections {
    GMutex mutex;
    GQueue clients;
    unsigned room;
};

Connections *connections_new(unsigned room)
{
    Connections *connections = g_new0(Connections, 1);
    g_mutex_init(&connections->mutex);
    connections->room = room;
    return connections;
}

void connections_free(Connections *connections)
{
    g_mutex_clear(&connections->mutex);
    g_free(connections);
}

/* Its socket is still open: libmicrohttpd closes one only after it has told us. */
static void drop_one(Connections *connections)
{
    for (GList *link = connections->clients.head; link; link = link->next) {
        Client *client = link->data;
        if (!client->is_working) {
            shutdown(client->socket, SHUT_RDWR);
            client->is_dropped = true;
            g_queue_unlink(&connections->clients, link);
            return;
        }
    }
}

void connections_notify(void *context, struct MHD_Connection *connection, void **state,
                        enum MHD_ConnectionNotificationCode code)
{
    Connections *connections = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&connections->mutex);
    Client *client = *state;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (!client->is_dropped) {
            g_queue_unlink(&connections->clients, &client->link);
        }
        g_clear_pointer(state, g_free);
        return;
    }
    if (connections->clients.length >= connections->room) {
        drop_one(connections);
    }
    *state = client = g_new0(Client, 1);
    client->link.data = client;
    client->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    g_queue_push_tail_link(&connections->clients, &client->link);
}

void connections_touch(Connections *connections, struct MHD_Connection *connection, bool is_working)
{
    Client *client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&connections->mutex);
    client->is_working = is_working;
    if (!client->is_dropped) {
        g_queue_unlink(&connections->clients, &client->link);
        g_queue_push_tail_link(&connections->clients, &client->link);
    }
}
