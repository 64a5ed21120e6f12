#include "host/worker.h"

#include "base/files.h"
#include "host/child.h"
#include "probe/spool.h"

#include <errno.h>
#include <stdalign.h>
#include <sys/socket.h>
#include <unistd.h>

/* Reference counted, for a server's sake. */
struct Worker {
    Child *child;   /* of a fork, its server's */
    Worker *server; /* if it is a fork */
    int64_t pid;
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

static char **worker_environment(const WorkerSpec *spec)
{
    const char *visible_gpus = spec->visible_gpus;
    g_autofree char *probe = installed_path("libwarptrend-probe.so");
    char **environment = g_environ_unsetenv(child_environment(), SPOOL_VARIABLE);
    environment = g_environ_setenv(environment, "NVTX_INJECTION64_PATH", probe, true);
    /* Lazy loading would put a module's upload inside the first launch of each kernel. */
    environment = g_environ_setenv(environment, "CUDA_MODULE_LOADING", "EAGER", false);
    if (spec->variables) {
        json_object_object_foreach (spec->variables, name, value) {
            environment = g_environ_setenv(environment, name, json_object_get_string(value), true);
        }
    }
    if (visible_gpus) {
        return g_environ_setenv(environment, "CUDA_VISIBLE_DEVICES", visible_gpus, true);
    }
    /* Numbers the GPUs as nvidia-smi does, unless the user has picked some by CUDA's order. */
    return g_getenv("CUDA_VISIBLE_DEVICES")
               ? environment
               : g_environ_setenv(environment, "CUDA_DEVICE_ORDER", "PCI_BUS_ID", false);
}

static Worker *worker_new(Child *child, int socket, GCancellable *cancellable)
{
    Worker *worker = g_rc_box_new(Worker);
    *worker = (Worker){
        .child = child,
        .socket = socket,
        .received = g_string_new(NULL),
        .cancellable = cancellable,
        .is_alive = true,
    };
    return worker;
}

Worker *worker_start(const WorkerSpec *spec, GError **error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        return fail_null(error, ERROR_FAILED, "cannot start a worker: %s", g_strerror(errno));
    }
    g_autofree char *program = installed_path("warptrend-worker");
    g_auto(GStrv) environment = worker_environment(spec);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *const *word = spec->wrapper; word && *word; word++) {
        g_strv_builder_add(words, *word);
    }
    g_strv_builder_addv(words, spec->command ? (const char **)spec->command
                                             : (const char *[]){program, NULL});
    g_auto(GStrv) argv = g_strv_builder_end(words);
    const int fds[] = {sockets[1], spec->inputs_fd, spec->outputs_fd};
    const ChildSpec child_spec = {
        .argv = (const char *const *)argv,
        .environment = environment,
        .fds = fds,
        .fd_count = spec->inputs_fd >= 0 ? G_N_ELEMENTS(fds) : 1,
        /* With no benchmark to load, it may have the driver's setuid helper make /dev/nvidia*. */
        .is_trusted = spec->inputs_fd < 0 && !spec->command,
    };
    Child *child = child_start(&child_spec, error);
    close(sockets[1]);
    if (!child) {
        close(sockets[0]);
        return NULL;
    }
    return worker_new(child, sockets[0], spec->cancellable);
}

/* NULL if the server has gone. */
static Json *tell_server(Worker *worker, const char *action)
{
    const double seconds = 30;
    g_autoptr(Json) request = json_object_new_object();
    json_set_int(request, "pid", worker->pid);
    return worker->server->is_alive ? worker_call(worker->server, action, request, seconds) : NULL;
}

void worker_set_paused(Worker *worker, bool is_paused)
{
    json_object_put(tell_server(worker, is_paused ? "pause" : "resume"));
}

/* Kills a fork and all that it started, and says how it ended. */
static char *end_fork(Worker *worker)
{
    g_autoptr(Json) reply = tell_server(worker, "end");
    return reply_is(reply, REPLY_OK) ? describe_wait_status((int)json_int(reply, "wait_status"))
                                     : g_strdup("ended with the interpreter that started it");
}

static void worker_clear(void *memory)
{
    /* Hanging up lets it leave by itself, which tools that wrap it prefer to a kill. */
    const double grace = 2;
    Worker *worker = memory;
    shutdown(worker->socket, SHUT_RDWR);
    close(worker->socket);
    g_string_free(worker->received, true);
    if (!worker->server) {
        child_wait(worker->child, -1, grace, worker->cancellable);
        child_free(worker->child);
        return;
    }
    if (worker->is_alive) {
        g_free(end_fork(worker));
    }
    worker_free(worker->server);
}

void worker_free(Worker *worker)
{
    g_rc_box_release_full(worker, worker_clear);
}

bool worker_is_alive(const Worker *worker)
{
    return worker->is_alive;
}

char *worker_take_log(Worker *worker)
{
    return child_take_log(worker->child);
}

static char *kill_worker(Worker *worker)
{
    worker->is_alive = false;
    if (worker->server) {
        child_note_kill();
        return end_fork(worker);
    }
    child_kill(worker->child);
    return child_describe_exit(worker->child);
}

static Json *give_up(Worker *worker, ChildEvent event, double seconds)
{
    g_autofree char *end = kill_worker(worker);
    if (event == CHILD_CANCELLED) {
        return reply_new(REPLY_CANCELLED, "cancelled");
    }
    if (event == CHILD_TIMED_OUT) {
        return reply_new(REPLY_TIMEOUT, "it did not return within %g s, and was killed", seconds);
    }
    return reply_new(REPLY_CRASHED, "%s", end);
}

static char *request_line(const char *action, Json *request)
{
    g_autoptr(Json) message = json_object_new_object();
    json_merge(message, request);
    json_set_text(message, "do", action);
    return g_strconcat(json_print(message), "\n", NULL);
}

/* A failure shows when the reply is read. */
static void send_line(const Worker *worker, const char *line)
{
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

static Json *await_reply(Worker *worker, double seconds)
{
    for (;;) {
        const ChildEvent event =
            child_wait(worker->child, worker->socket, seconds, worker->cancellable);
        if (event != CHILD_READABLE) {
            return give_up(worker, event, seconds);
        }
        char bytes[1 << 16];
        const ssize_t size = recv(worker->socket, bytes, sizeof bytes, 0);
        if (size <= 0 || worker->received->len > MAX_DOCUMENT_SIZE) {
            /* It is on its way out, and killing its keeper now would hide why. */
            const ChildEvent end =
                worker->server ? CHILD_EXITED
                               : child_wait(worker->child, -1, seconds, worker->cancellable);
            return give_up(worker, end, seconds);
        }
        g_string_append_len(worker->received, bytes, size);
        Json *reply = take_reply(worker);
        if (reply) {
            return reply;
        }
    }
}

Json *worker_call(Worker *worker, const char *action, Json *request, double seconds)
{
    g_autofree char *line = request_line(action, request);
    send_line(worker, line);
    return await_reply(worker, seconds);
}

enum { PASSED_FDS = 3 };

/* The line is short enough to go in one piece. A failure shows when the reply is read. */
static void send_with_fds(const Worker *worker, const char *line, const int fds[PASSED_FDS])
{
    alignas(struct cmsghdr) char control[CMSG_SPACE(PASSED_FDS * sizeof *fds)] = {0};
    const struct msghdr message = {
        .msg_iov = &(struct iovec){(char *)line, strlen(line)},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(PASSED_FDS * sizeof *fds);
    memcpy(CMSG_DATA(header), fds, PASSED_FDS * sizeof *fds);
    TEMP_FAILURE_RETRY(sendmsg(worker->socket, &message, MSG_NOSIGNAL));
}

Worker *worker_fork(Worker *server, Json *request, const WorkerSpec *spec, GError **error)
{
    const double import_seconds = 600; /* from a slow network's disk */
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        return fail_null(error, ERROR_FAILED, "cannot start a worker: %s", g_strerror(errno));
    }
    g_autofree char *line = request_line("fork", request);
    send_with_fds(server, line, (const int[]){sockets[1], spec->inputs_fd, spec->outputs_fd});
    close(sockets[1]);
    g_autoptr(Json) reply = await_reply(server, import_seconds);
    if (!reply_is(reply, REPLY_OK)) {
        close(sockets[0]);
        g_autofree char *log = worker_take_log(server);
        return fail_null(error, ERROR_UNAVAILABLE, "%s%s%s", json_text_or(reply, "reason", ""),
                         *log ? " after printing: " : "", log);
    }
    Worker *worker = worker_new(server->child, sockets[0], spec->cancellable);
    worker->server = g_rc_box_acquire(server);
    worker->pid = json_int(reply, "pid");
    return worker;
}
