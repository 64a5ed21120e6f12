/*
 * Messages and bytes between two warptrends, over any stream. A frame is a letter for its kind, its
 * size in eight hexadecimal digits, that many bytes, and a line feed, for which srun waits.
 */
#ifndef WARPTREND_WIRE_CONDUIT_H
#define WARPTREND_WIRE_CONDUIT_H

#include "host/child.h"

/* Raise it with any change to what travels. */
enum { WIRE_VERSION = 3 };

enum { MAX_CHUNK_SIZE = 1 << 20 };

typedef struct Conduit Conduit;

/* It borrows all of these. */
typedef struct {
    int input;
    int output;
    Child *carrier;            /* whose complaints are gathered during waits; may be NULL */
    GCancellable *cancellable; /* may be NULL */
    bool is_far; /* which trusts the near side, and so takes larger messages than it may send */
} ConduitEnds;

/* Each side shows that it lives, and takes a minute's silence for a broken conduit. */
Conduit *conduit_new(ConduitEnds ends);
void conduit_free(Conduit *conduit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conduit, conduit_free)

/* Passes over what a login script has printed before the other side began. */
bool conduit_find_start(Conduit *conduit, GError **error);

/* As opposed to a cancellation, or to a side that sends what it must not. */
bool conduit_has_broken(const GError *error);

/* {"type": type} */
Json *conduit_message(const char *type);

bool conduit_send(Conduit *conduit, Json *message, GError **error);

/* The next message, which must be of that type unless it is NULL. One of the type "error" becomes
 * the error that conduit_error_message made it from. */
Json *conduit_receive(Conduit *conduit, const char *type, GError **error);
Json *conduit_error_message(const GError *error);

/* At most MAX_CHUNK_SIZE at a time. */
bool conduit_send_chunk(Conduit *conduit, const void *bytes, size_t size, GError **error);
GBytes *conduit_receive_chunk(Conduit *conduit, GError **error);

/* Discards all that comes, until the conduit breaks. */
void conduit_drain(Conduit *conduit);

/* Until `fd` can be read. Meanwhile the other side may only show that it lives. */
bool conduit_idle(Conduit *conduit, int fd, GError **error);

#endif
