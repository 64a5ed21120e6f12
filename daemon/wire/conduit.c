#include "wire/conduit.h"

#include "base/fields.h"

#include <errno.h>
#include <glib-unix.h>
#include <poll.h>
#include <unistd.h>

#define START "warptrend speaks here\n"

enum { SIZE_DIGITS = 8, HEADER_SIZE = 1 + SIZE_DIGITS, MAX_PREAMBLE = 1 << 16 };
enum { MAX_FROM_FAR = MAX_DOCUMENT_SIZE, MAX_FROM_NEAR = 256 << 20 };
enum { BEAT_SECONDS = 5, SILENT_SECONDS = 60 };

typedef enum { FRAME_MESSAGE = 'M', FRAME_CHUNK = 'C', FRAME_BEAT = 'B' } FrameKind;

struct Conduit {
    ConduitEnds ends;
    GMutex writing;
    bool has_started;
    GCancellable *closing;
    GThread *beater;
};

static bool broken(GError **error, const char *how)
{
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED, how);
    return false;
}

bool conduit_has_broken(const GError *error)
{
    return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED);
}

/* `fds` has room for one more. Answers whether any is ready in time. */
static bool poll_unless_cancelled(struct pollfd *fds, nfds_t count, int seconds,
                                  GCancellable *cancellable)
{
    fds[count] = (struct pollfd){.fd = g_cancellable_get_fd(cancellable), .events = POLLIN};
    const long ready = TEMP_FAILURE_RETRY(poll(fds, count + 1, seconds * 1000));
    if (fds[count].fd >= 0) {
        g_cancellable_release_fd(cancellable);
    }
    return ready > 0;
}

static bool explain_wait(bool is_ready, GCancellable *cancellable, GError **error)
{
    return !g_cancellable_set_error_if_cancelled(cancellable, error) &&
           (is_ready || broken(error, "the other side has gone silent"));
}

static bool await_input(const Conduit *conduit, GError **error)
{
    const ConduitEnds *ends = &conduit->ends;
    if (!ends->carrier) {
        struct pollfd fds[2] = {{.fd = ends->input, .events = POLLIN}};
        return explain_wait(poll_unless_cancelled(fds, 1, SILENT_SECONDS, ends->cancellable),
                            ends->cancellable, error);
    }
    const ChildEvent event =
        child_wait(ends->carrier, ends->input, SILENT_SECONDS, ends->cancellable);
    return event == CHILD_EXITED ? broken(error, "the connection has ended")
                                 : explain_wait(event == CHILD_READABLE, ends->cancellable, error);
}

static bool read_exactly(const Conduit *conduit, char *bytes, size_t size, GError **error)
{
    while (size > 0) {
        if (!await_input(conduit, error)) {
            return false;
        }
        const ssize_t count = read(conduit->ends.input, bytes, size);
        if (count > 0) {
            bytes += count;
            size -= (size_t)count;
        } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
            return broken(error, "the connection has ended");
        }
    }
    return true;
}

static bool write_all(const Conduit *conduit, const GString *text, GCancellable *cancellable,
                      GError **error)
{
    for (size_t done = 0; done < text->len;) {
        struct pollfd fds[2] = {{.fd = conduit->ends.output, .events = POLLOUT}};
        if (!explain_wait(poll_unless_cancelled(fds, 1, SILENT_SECONDS, cancellable), cancellable,
                          error)) {
            return false;
        }
        const ssize_t count = write(conduit->ends.output, text->str + done, text->len - done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno != EAGAIN && errno != EINTR) {
            return broken(error, "the connection has ended");
        }
    }
    return true;
}

/* Under the lock for writing. */
static bool write_frame(Conduit *conduit, FrameKind kind, const char *bytes, size_t size,
                        GCancellable *cancellable, GError **error)
{
    g_autoptr(GString) frame = g_string_new(conduit->has_started ? "" : START);
    conduit->has_started = true;
    g_string_append_printf(frame, "%c%0*zx", kind, SIZE_DIGITS, size);
    g_string_append_len(frame, bytes, (gssize)size);
    g_string_append_c(frame, '\n');
    return write_all(conduit, frame, cancellable, error);
}

static bool send_frame(Conduit *conduit, FrameKind kind, const char *bytes, size_t size,
                       GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&conduit->writing);
    return write_frame(conduit, kind, bytes, size, conduit->ends.cancellable, error);
}

static void *beat(void *data)
{
    Conduit *conduit = data;
    struct pollfd closing[1];
    while (!poll_unless_cancelled(closing, 0, BEAT_SECONDS, conduit->closing)) {
        struct pollfd output = {.fd = conduit->ends.output, .events = POLLOUT};
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&conduit->writing);
        /* A side that is not reading must not make this thread hold the lock. */
        if (poll(&output, 1, 0) > 0) {
            write_frame(conduit, FRAME_BEAT, "", 0, conduit->closing, NULL);
        }
    }
    return NULL;
}

Conduit *conduit_new(ConduitEnds ends)
{
    Conduit *conduit = g_new(Conduit, 1);
    *conduit = (Conduit){.ends = ends, .closing = g_cancellable_new()};
    g_mutex_init(&conduit->writing);
    g_unix_set_fd_nonblocking(ends.output, true, NULL);
    conduit->beater = g_thread_new("beat", beat, conduit);
    return conduit;
}

void conduit_free(Conduit *conduit)
{
    g_cancellable_cancel(conduit->closing);
    g_thread_join(conduit->beater);
    g_object_unref(conduit->closing);
    g_mutex_clear(&conduit->writing);
    g_free(conduit);
}

bool conduit_find_start(Conduit *conduit, GError **error)
{
    char last[sizeof START] = "";
    const size_t length = strlen(START);
    for (int count = 0; count < MAX_PREAMBLE; count++) {
        memmove(last, last + 1, length - 1);
        if (!read_exactly(conduit, last + length - 1, 1, error)) {
            return false;
        }
        if (memcmp(last, START, length) == 0) {
            return true;
        }
    }
    return fail(error, ERROR_FAILED, "it prints other things than warptrend would");
}

static GBytes *read_frame(const Conduit *conduit, FrameKind *kind, GError **error)
{
    char header[HEADER_SIZE + 1] = "";
    guint64 size = 0;
    if (!read_exactly(conduit, header, HEADER_SIZE, error)) {
        return NULL;
    }
    *kind = (FrameKind)header[0];
    if ((*kind != FRAME_MESSAGE && *kind != FRAME_CHUNK && *kind != FRAME_BEAT) ||
        !g_ascii_string_to_unsigned(header + 1, 16, 0, G_MAXUINT32, &size, NULL)) {
        return fail_null(error, ERROR_FAILED, "it has sent something that is no frame");
    }
    const size_t longest_message = conduit->ends.is_far ? MAX_FROM_NEAR : MAX_FROM_FAR;
    if (size > (*kind == FRAME_MESSAGE ? longest_message : MAX_CHUNK_SIZE)) {
        return fail_null(error, ERROR_FAILED, "it has sent a frame that is too large");
    }
    g_autofree char *bytes = g_malloc(size + 1);
    if (!read_exactly(conduit, bytes, size + 1, error)) {
        return NULL;
    }
    return bytes[size] == '\n' ? g_bytes_new_take(g_steal_pointer(&bytes), size)
                               : fail_null(error, ERROR_FAILED, "it has sent a garbled frame");
}

static GBytes *read_past_beats(const Conduit *conduit, FrameKind *kind, GError **error)
{
    for (;;) {
        g_autoptr(GBytes) bytes = read_frame(conduit, kind, error);
        if (!bytes || *kind != FRAME_BEAT) {
            return g_steal_pointer(&bytes);
        }
    }
}

Json *conduit_message(const char *type)
{
    Json *message = json_object_new_object();
    json_set_text(message, "type", type);
    return message;
}

Json *conduit_error_message(const GError *error)
{
    Json *message = conduit_message("error");
    json_set_int(message, "status", error_to_status(error_code(error)));
    json_set_text(message, "text", error->message);
    return message;
}

bool conduit_send(Conduit *conduit, Json *message, GError **error)
{
    g_autofree char *text = g_utf8_make_valid(json_print(message), -1);
    const size_t most = conduit->ends.is_far ? MAX_FROM_FAR : MAX_FROM_NEAR;
    return strlen(text) <= most
               ? send_frame(conduit, FRAME_MESSAGE, text, strlen(text), error)
               : fail(error, ERROR_TOO_LARGE, "the %s is larger than the %zu MiB that may travel",
                      json_text(message, "type"), most >> 20);
}

/* Parsed, two braces take a thousand bytes. Those in texts are counted too, which does no harm. */
static bool is_light(const char *text, size_t size)
{
    enum { OBJECT_COST = 1000, VALUE_COST = 100, MOST_MEMORY = 400 << 20 };
    size_t cost = 0;
    for (size_t i = 0; i < size; i++) {
        cost += text[i] == '{' || text[i] == '[' ? OBJECT_COST : 0;
        cost += text[i] == ',' ? VALUE_COST : 0;
    }
    return cost <= MOST_MEMORY;
}

static Json *parse_message(const Conduit *conduit, GBytes *bytes, GError **error)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    if (!conduit->ends.is_far && !is_light(text, size)) {
        return fail_null(error, ERROR_FAILED, "it has sent a message of too many parts");
    }
    g_autoptr(Json) message = size > 0 ? json_parse_object(text, size, NULL) : NULL;
    if (!json_text(message, "type")) {
        return fail_null(error, ERROR_FAILED, "it has sent a garbled message");
    }
    if (json_text_is(message, "type", "error")) {
        g_autofree char *reason = g_strndup(json_text_or(message, "text", ""), MAX_TEXT_LENGTH);
        g_autofree char *valid = g_utf8_make_valid(reason, -1);
        return fail_null(error, error_from_status(json_int(message, "status")), "%s", valid);
    }
    return g_steal_pointer(&message);
}

static void *out_of_turn(GError **error)
{
    return fail_null(error, ERROR_FAILED, "it has sent something out of turn");
}

Json *conduit_receive(Conduit *conduit, const char *type, GError **error)
{
    FrameKind kind;
    g_autoptr(GBytes) bytes = read_past_beats(conduit, &kind, error);
    if (!bytes) {
        return NULL;
    }
    g_autoptr(Json) message =
        kind == FRAME_MESSAGE ? parse_message(conduit, bytes, error) : out_of_turn(error);
    return message && type && !json_text_is(message, "type", type) ? out_of_turn(error)
                                                                   : g_steal_pointer(&message);
}

bool conduit_send_chunk(Conduit *conduit, const void *bytes, size_t size, GError **error)
{
    return send_frame(conduit, FRAME_CHUNK, bytes, size, error);
}

GBytes *conduit_receive_chunk(Conduit *conduit, GError **error)
{
    FrameKind kind;
    g_autoptr(GBytes) bytes = read_past_beats(conduit, &kind, error);
    if (!bytes || kind == FRAME_CHUNK) {
        return g_steal_pointer(&bytes);
    }
    g_autoptr(Json) message = parse_message(conduit, bytes, error);
    return message ? out_of_turn(error) : NULL;
}

void conduit_drain(Conduit *conduit)
{
    FrameKind kind;
    for (GBytes *bytes; (bytes = read_frame(conduit, &kind, NULL));) {
        g_bytes_unref(bytes);
    }
}

bool conduit_idle(Conduit *conduit, int fd, GError **error)
{
    GCancellable *cancellable = conduit->ends.cancellable;
    for (;;) {
        struct pollfd fds[3] = {{.fd = fd, .events = POLLIN},
                                {.fd = conduit->ends.input, .events = POLLIN}};
        if (!explain_wait(poll_unless_cancelled(fds, 2, SILENT_SECONDS, cancellable), cancellable,
                          error)) {
            return false;
        }
        if (!fds[1].revents) {
            return true;
        }
        FrameKind kind;
        g_autoptr(GBytes) bytes = read_frame(conduit, &kind, error);
        if (!bytes || kind != FRAME_BEAT) {
            return bytes && out_of_turn(error);
        }
    }
}
