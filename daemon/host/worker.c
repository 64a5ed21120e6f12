#include "host/worker.h"

#include "base/files.h"
#include "host/child.h"
#include "probe/spool.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

struct Worker {
    Child *child;
    int socket;
    GString *received;
    GCancellable *cancellable;
    bool is_alive;
};

static const char *const status_names[] = {
    [REPLY_CRASHED] = "crashed",
    [REPLY_OK] = "ok",
    [REPLY_WRONG] = "wrong",
    [REPLY_TIMEOUT] = "timeout",
    [REPLY_BUILD_FAILED] = "build-failed",
    [REPLY_DISTURBED] = "disturbed",
    [REPLY_SKIPPED] = "skipped",
    [REPLY_BUSY] = "busy",
    [REPLY_INVALID] = "invalid",
    [REPLY_NO_DEVICE] = "no-device",
    [REPLY_CANCELLED] = "cancelled",
};

bool reply_is(const Json *reply, ReplyStatus status)
{
    return json_text_is(reply, "status", status_names[status]);
}

void reply_set_status(Json *reply, ReplyStatus status)
{
    json_set_text(reply, "status", status_names[status]);
}

Json *reply_new(ReplyStatus status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Json *reply = json_object_new_object();
    reply_set_status(reply, status);
    json_set_text(reply, "reason", reason);
    return reply;
}

void reply_prefix(Json *reply, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *prefix = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *reason = g_strconcat(prefix, json_text_or(reply, "reason", ""), NULL);
    json_set_text(reply, "reason", reason);
}

static char **worker_environment(const char *visible_gpus)
{
    g_autofree char *probe = installed_path("libwarptrend-probe.so");
    char **environment = g_environ_unsetenv(child_environment(), SPOOL_VARIABLE);
    environment = g_environ_setenv(environment, "NVTX_INJECTION64_PATH", probe, true);
    /* Lazy loading would put a module's upload inside the first launch of each kernel. */
    environment = g_environ_setenv(environment, "CUDA_MODULE_LOADING", "EAGER", false);
    if (visible_gpus) {
        return g_environ_setenv(environment, "CUDA_VISIBLE_DEVICES", visible_gpus, true);
    }
    /* Numbers the GPUs as nvidia-smi does, unless the user has picked some by CUDA's order. */
    return g_getenv("CUDA_VISIBLE_DEVICES")
               ? environment
               : g_environ_setenv(environment, "CUDA_DEVICE_ORDER", "PCI_BUS_ID", false);
}

Worker *worker_start(const WorkerSpec *spec, GError **error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        return fail_null(error, ERROR_FAILED, "cannot start a worker: %s", g_strerror(errno));
    }
    g_autofree char *program = installed_path("warptrend-worker");
    g_auto(GStrv) environment = worker_environment(spec->visible_gpus);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *const *word = spec->wrapper; word && *word; word++) {
        g_strv_builder_add(words, *word);
    }
    g_strv_builder_add(words, program);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    const int fds[] = {sockets[1], spec->inputs_fd, spec->outputs_fd};
    const ChildSpec child_spec = {
        .argv = (const char *const *)argv,
        .environment = environment,
        .fds = fds,
        .fd_count = spec->inputs_fd >= 0 ? G_N_ELEMENTS(fds) : 1,
        /* With no benchmark to load, it may have the driver's setuid helper make /dev/nvidia*. */
        .is_trusted = spec->inputs_fd < 0,
    };
    Child *child = child_start(&child_spec, error);
    close(sockets[1]);
    if (!child) {
        close(sockets[0]);
        return NULL;
    }
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){child, sockets[0], g_string_new(NULL), spec->cancellable, true};
    return worker;
}

void worker_free(Worker *worker)
{
    /* Hanging up lets it leave by itself, which tools that wrap it prefer to a kill. */
    const double grace = 2;
    shutdown(worker->socket, SHUT_RDWR);
    close(worker->socket);
    child_wait(worker->child, -1, grace, worker->cancellable);
    child_free(worker->child);
    g_string_free(worker->received, true);
    g_free(worker);
}

bool worker_is_alive(const Worker *worker)
{
    return worker->is_alive;
}

char *worker_take_log(Worker *worker)
{
    return child_take_log(worker->child);
}

static Json *give_up(Worker *worker, ChildEvent event, double seconds)
{
    child_kill(worker->child);
    worker->is_alive = false;
    if (event == CHILD_CANCELLED) {
        return reply_new(REPLY_CANCELLED, "cancelled");
    }
    if (event == CHILD_TIMED_OUT) {
        return reply_new(REPLY_TIMEOUT, "it did not return within %g s, and was killed", seconds);
    }
    g_autofree char *end = child_describe_exit(worker->child);
    return reply_new(REPLY_CRASHED, "%s", end);
}

/* A failure shows when the reply is read. */
static void send_request(const Worker *worker, const char *action, Json *request)
{
    g_autoptr(Json) message = json_object_new_object();
    json_merge(message, request);
    json_set_text(message, "do", action);
    g_autofree char *line = g_strconcat(json_print(message), "\n", NULL);
    for (size_t sent = 0, length = strlen(line); sent < length;) {
        const ssize_t size = send(worker->socket, line + sent, length - sent, MSG_NOSIGNAL);
        if (size < 0 && errno != EINTR) {
            return;
        }
        sent += size > 0 ? (size_t)size : 0;
    }
}

/* Skips the empty objects with which it shows that it is alive. */
static Json *take_reply(Worker *worker)
{
    for (const char *end; (end = memchr(worker->received->str, '\n', worker->received->len));) {
        const gssize length = end - worker->received->str;
        g_autofree char *line = g_utf8_make_valid(worker->received->str, length);
        g_string_erase(worker->received, 0, length + 1);
        g_autoptr(Json) reply = json_tokener_parse(line);
        if (json_text(reply, "status")) {
            return g_steal_pointer(&reply);
        }
    }
    return NULL;
}

Json *worker_call(Worker *worker, const char *action, Json *request, double seconds)
{
    send_request(worker, action, request);
    for (;;) {
        const ChildEvent event =
            child_wait(worker->child, worker->socket, seconds, worker->cancellable);
        if (event != CHILD_READABLE) {
            return give_up(worker, event, seconds);
        }
        char bytes[1 << 16];
        const ssize_t size = recv(worker->socket, bytes, sizeof bytes, 0);
        if (size <= 0 || worker->received->len > MAX_DOCUMENT_SIZE) {
            /* It is on its way out; killing it now would hide why. */
            return give_up(worker, child_wait(worker->child, -1, seconds, worker->cancellable),
                           seconds);
        }
        g_string_append_len(worker->received, bytes, size);
        Json *reply = take_reply(worker);
        if (reply) {
            return reply;
        }
    }
}
