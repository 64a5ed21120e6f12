#include "api/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <unistd.h>

enum { THREADS = 4, MAX_CONNECTIONS = 512, IDLE_SECONDS = 30, DEFAULT_PORT = 8470 };

/* How much of a refused body is read before the connection is dropped. */
static const size_t max_drained = (size_t)2 * MAX_DOCUMENT_SIZE;

struct Server {
    Api *api;
    const Tokens *tokens;
    char *url;
    struct MHD_Daemon *daemon;
};

typedef struct {
    Role role;
    size_t size;
    GByteArray *body;
} Upload;

static bool add_headers(struct MHD_Response *reply, const ApiResponse *response, const char *path)
{
    g_autofree char *allowed = response->status == ERROR_METHOD ? api_allowed_methods(path) : NULL;
    const char *const headers[][2] = {
        {MHD_HTTP_HEADER_CONTENT_TYPE, response->content_type},
        {MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy",
         "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"},
        {MHD_HTTP_HEADER_WWW_AUTHENTICATE,
         response->status == ERROR_UNAUTHORIZED ? "Bearer" : NULL},
        {MHD_HTTP_HEADER_ALLOW, allowed},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        if (headers[i][1] &&
            MHD_add_response_header(reply, headers[i][0], headers[i][1]) != MHD_YES) {
            return false;
        }
    }
    return true;
}

static enum MHD_Result respond(struct MHD_Connection *connection, const char *path,
                               const ApiResponse *response)
{
    gsize size = 0;
    const char *content =
        response->bytes ? g_bytes_get_data(response->bytes, &size) : json_print(response->json);
    struct MHD_Response *reply = MHD_create_response_from_buffer(
        response->bytes ? size : strlen(content), (void *)content, MHD_RESPMEM_MUST_COPY);
    if (!reply) {
        return MHD_NO;
    }
    const enum MHD_Result result = add_headers(reply, response, path)
                                       ? MHD_queue_response(connection, response->status, reply)
                                       : MHD_NO;
    MHD_destroy_response(reply);
    return result;
}

static enum MHD_Result refuse_size(struct MHD_Connection *connection, const char *path)
{
    g_autofree char *detail =
        g_strdup_printf("the body is larger than %d MiB", MAX_DOCUMENT_SIZE >> 20);
    g_auto(ApiResponse) response = api_problem(ERROR_TOO_LARGE, detail);
    return respond(connection, path, &response);
}

static enum MHD_Result add_argument(void *query, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind;
    g_hash_table_replace(query, (void *)name, (void *)(value ? value : ""));
    return MHD_YES;
}

static enum MHD_Result begin(const Server *server, struct MHD_Connection *connection,
                             const char *path, void **state)
{
    const char *authorization =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_AUTHORIZATION);
    const char *length =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);
    /* An early answer closes the connection, and a client that is still sending then loses it. */
    const bool asks_first =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_EXPECT) != NULL;
    if (length &&
        g_ascii_strtoull(length, NULL, 10) > (asks_first ? MAX_DOCUMENT_SIZE : max_drained)) {
        return refuse_size(connection, path);
    }
    Upload *upload = g_new(Upload, 1);
    *upload = (Upload){tokens_role(server->tokens, authorization), 0, g_byte_array_new()};
    *state = upload;
    return MHD_YES;
}

/* A body that will be refused is read and dropped, so that the sender gets to see the refusal. */
static enum MHD_Result receive(Upload *upload, const char *data, size_t *size)
{
    upload->size += *size;
    if (upload->role > ROLE_NONE && upload->size <= MAX_DOCUMENT_SIZE) {
        g_byte_array_append(upload->body, (const guint8 *)data, (guint)*size);
    }
    *size = 0;
    return upload->size <= max_drained ? MHD_YES : MHD_NO;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *size, void **state)
{
    (void)version;
    const Server *server = context;
    Upload *upload = *state;
    if (!upload) {
        return begin(server, connection, path, state);
    }
    if (*size > 0) {
        return receive(upload, data, size);
    }
    if (upload->size > MAX_DOCUMENT_SIZE) {
        return refuse_size(connection, path);
    }
    g_autoptr(GHashTable) query = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GBytes) body = g_bytes_new_static(upload->body->data, upload->body->len);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_argument, query);
    const ApiRequest request = {method, path, query, body, upload->role};
    g_auto(ApiResponse) response = api_handle(server->api, &request);
    if (response.status == ERROR_FAILED) {
        g_autofree char *shown = g_strescape(path, NULL);
        say("%s: %s", shown, json_text(response.json, "detail"));
    }
    return respond(connection, path, &response);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode why)
{
    (void)context;
    (void)connection;
    (void)why;
    Upload *upload = g_steal_pointer(state);
    if (upload) {
        g_byte_array_unref(upload->body);
        g_free(upload);
    }
}

static int listen_on(const struct addrinfo *address)
{
    const int on = 1;
    const int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
                    bind(fd, address->ai_addr, address->ai_addrlen) != 0 ||
                    listen(fd, MAX_CONNECTIONS) != 0)) {
        const int cause = errno;
        close(fd);
        errno = cause;
        return -1;
    }
    return fd;
}

static char *url_of(int fd, const char *host)
{
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    char port[NI_MAXSERV] = "0";
    if (getsockname(fd, (struct sockaddr *)&address, &length) == 0) {
        getnameinfo((struct sockaddr *)&address, length, NULL, 0, port, sizeof port,
                    NI_NUMERICSERV);
    }
    return g_strdup_printf(strchr(host, ':') ? "http://[%s]:%s/" : "http://%s:%s/", host, port);
}

static int open_socket(Server *server, const char *address, GError **error)
{
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(address, DEFAULT_PORT, NULL);
    const char *host = parsed ? g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed)) : "";
    /* A lone number would be read as an IPv4 address. */
    if (host[strspn(host, "0123456789")] == '\0') {
        fail(error, ERROR_INPUT, "the address to listen on is HOST:PORT, not \"%s\"", address);
        return -1;
    }
    g_autofree char *port =
        g_strdup_printf("%u", g_network_address_get_port(G_NETWORK_ADDRESS(parsed)));
    struct addrinfo *found = NULL;
    const int status =
        getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0) {
        fail(error, ERROR_INPUT, "cannot listen on %s: %s", address, gai_strerror(status));
        return -1;
    }
    const int fd = listen_on(found);
    if (fd < 0) {
        fail(error, ERROR_FAILED, "cannot listen on %s: %s; --listen takes another address",
             address, g_strerror(errno));
    } else {
        server->url = url_of(fd, host);
    }
    freeaddrinfo(found);
    return fd;
}

Server *server_start(Api *api, const char *address, const Tokens *tokens, GError **error)
{
    g_autoptr(Server) server = g_new(Server, 1);
    *server = (Server){.api = api, .tokens = tokens};
    const int fd = open_socket(server, address, error);
    if (fd < 0) {
        return NULL;
    }
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, fd, NULL},
        {MHD_OPTION_THREAD_POOL_SIZE, THREADS, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    server->daemon =
        MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request,
                         server, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!server->daemon) {
        return fail_null(error, ERROR_FAILED, "cannot start the HTTP server");
    }
    return g_steal_pointer(&server);
}

void server_stop(Server *server)
{
    g_clear_pointer(&server->daemon, MHD_stop_daemon);
    g_free(server->url);
    g_free(server);
}

const char *server_url(const Server *server)
{
    return server->url;
}
