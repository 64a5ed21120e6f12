#include "api/crowd.h"

#include <sys/socket.h>

typedef struct {
    GList link;
    int socket;
    bool is_working;
    bool is_dropped;
} Member;

struct Crowd {
    GMutex mutex;
    GQueue members;
    unsigned room;
};

Crowd *crowd_new(unsigned room)
{
    Crowd *crowd = g_new0(Crowd, 1);
    g_mutex_init(&crowd->mutex);
    crowd->room = room;
    return crowd;
}

void crowd_free(Crowd *crowd)
{
    g_mutex_clear(&crowd->mutex);
    g_free(crowd);
}

/* Its socket is still open: libmicrohttpd closes one only after it has told us. */
static void drop_one(Crowd *crowd)
{
    for (GList *link = crowd->members.head; link; link = link->next) {
        Member *member = link->data;
        if (!member->is_working) {
            shutdown(member->socket, SHUT_RDWR);
            member->is_dropped = true;
            g_queue_unlink(&crowd->members, link);
            return;
        }
    }
}

void crowd_notify(void *context, struct MHD_Connection *connection, void **state,
                  enum MHD_ConnectionNotificationCode code)
{
    Crowd *crowd = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crowd->mutex);
    Member *member = *state;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (!member->is_dropped) {
            g_queue_unlink(&crowd->members, &member->link);
        }
        g_clear_pointer(state, g_free);
        return;
    }
    if (crowd->members.length >= crowd->room) {
        drop_one(crowd);
    }
    *state = member = g_new0(Member, 1);
    member->link.data = member;
    member->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    g_queue_push_tail_link(&crowd->members, &member->link);
}

void crowd_touch(Crowd *crowd, struct MHD_Connection *connection, bool is_working)
{
    Member *member =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crowd->mutex);
    member->is_working = is_working;
    if (!member->is_dropped) {
        g_queue_unlink(&crowd->members, &member->link);
        g_queue_push_tail_link(&crowd->members, &member->link);
    }
}
