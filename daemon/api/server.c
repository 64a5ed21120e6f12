#include "api/server.h"

#include "api/connections.h"
#include "api/listening.h"
#include "api/origins.h"
#include "api/reply.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

/* The spare ones are for newcomers, while those that were dropped for them close. */
enum { MAX_CONNECTIONS = 512, SPARE_CONNECTIONS = 256 };
enum { IDLE_SECONDS = 30, PAUSED_READER_SECONDS = 6 * 3600, STACK_SIZE = 1 << 20 };

/* How much of a refused body is read before the connection is dropped. */
static const size_t max_drained = (size_t)2 * MAX_DOCUMENT_SIZE;

struct Server {
    Api *api;
    const Tokens *tokens;
    const char *data_directory;
    bool reads_are_public;
    const char *source; /* as configured, or NULL */
    int is_exposed;     /* to more than the users of this host; atomic */
    const char *unconfined;
    Json *names;
    char *certificate;
    char *key;
    Connections *connections;
    char *url;
    struct MHD_Daemon *daemon;
};

typedef struct {
    Role role;
    size_t size;
    size_t limit;
    GByteArray *body;
    FILE *file; /* in place of the body; it has no name, so nothing is ever left behind */
    int file_errno;
} Upload;

typedef struct {
    GHashTable *values;
    const char *repeated; /* a name that has two */
} Query;

typedef struct {
    Api *api;
    int socket;
    int64_t next_look;
} Client;

G_GNUC_PRINTF(3, 4)
static enum MHD_Result refuse(struct MHD_Connection *connection, ErrorCode code, const char *format,
                              ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(ApiResponse) response = api_problem(code, detail);
    return reply_send(connection, "POST", "", &response);
}

static enum MHD_Result refuse_size(struct MHD_Connection *connection, size_t limit)
{
    return refuse(connection, ERROR_TOO_LARGE, "the body is larger than %zu MiB", limit >> 20);
}

static enum MHD_Result add_argument(void *context, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind;
    Query *query = context;
    const char *text = value ? value : "";
    const char *earlier = g_hash_table_lookup(query->values, name);
    if (earlier && strcmp(earlier, text) != 0) {
        query->repeated = name;
    }
    if (*name) {
        g_hash_table_replace(query->values, (void *)name, (void *)text);
    }
    return MHD_YES;
}

/* Not at first, so that a client that only closes its sending half gets the quick answers. */
static bool has_left(void *context)
{
    Client *client = context;
    const int64_t now = g_get_monotonic_time();
    if (now < client->next_look) {
        return false;
    }
    struct pollfd socket = {.fd = client->socket, .events = POLLRDHUP};
    if (api_is_stopping(client->api) || poll(&socket, 1, 0) > 0) {
        return true;
    }
    client->next_look = now + 50 * G_TIME_SPAN_MILLISECOND;
    return false;
}

static bool is_proxied(struct MHD_Connection *connection)
{
    return request_header(connection, "Forwarded") ||
           request_header(connection, "X-Forwarded-For") || request_header(connection, "X-Real-IP");
}

static Policy find_policy(const Server *server, struct MHD_Connection *connection)
{
    const bool is_exposed = g_atomic_int_get(&server->is_exposed) || is_proxied(connection);
    return (Policy){
        .reads_are_public = server->reads_are_public,
        .source_is_public = server->source ? strcmp(server->source, "public") == 0 : !is_exposed,
        .unconfined = server->unconfined,
    };
}

static FILE *open_spool(const Server *server)
{
    g_autofree char *path = g_build_filename(server->data_directory, "upload-XXXXXX", NULL);
    const int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    return fd >= 0 && unlink(path) == 0 ? fdopen(fd, "w") : NULL;
}

static Role find_role(const Server *server, const char *header)
{
    Role role = header ? tokens_role(server->tokens, header) : ROLE_NONE;
    if (header && role == ROLE_NONE) {
        Store *store = api_borrow_store(server->api, true, NULL);
        role = store ? token_role_in_store(store, header) : ROLE_NONE;
        api_return_store(server->api, true, store);
    }
    return role;
}

static enum MHD_Result begin(const Server *server, struct MHD_Connection *connection,
                             const char *method, const char *path, void **state)
{
    const Role role = find_role(server, request_header(connection, MHD_HTTP_HEADER_AUTHORIZATION));
    const bool is_file = role >= ROLE_SUBMIT && api_takes_upload(path);
    const size_t limit = is_file ? MAX_UPLOAD_SIZE : MAX_DOCUMENT_SIZE;
    const char *length = request_header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
    /* An early answer closes the connection, and a client that is still sending then loses it. */
    const bool asks_first = request_header(connection, MHD_HTTP_HEADER_EXPECT) != NULL;
    const bool is_too_large = length && g_ascii_strtoull(length, NULL, 10) >
                                            (asks_first ? limit : MAX(limit, max_drained));
    const ApiRequest head = {
        .method = method, .path = path, .role = role, .policy = find_policy(server, connection)};
    g_autoptr(GError) refusal = NULL;
    if ((asks_first || is_too_large) && !api_admits(&head, &refusal)) {
        return refuse(connection, error_code(refusal), "%s", refusal->message);
    }
    if (is_too_large) {
        return refuse_size(connection, limit);
    }
    Upload *upload = g_new(Upload, 1);
    *upload = (Upload){.role = role, .limit = limit, .body = g_byte_array_new()};
    if (is_file && !(upload->file = open_spool(server))) {
        upload->file_errno = errno;
    }
    *state = upload;
    return MHD_YES;
}

/* A body that will be refused is read and dropped, so that the sender gets to see the refusal. */
static enum MHD_Result receive(Upload *upload, const char *data, size_t *size)
{
    upload->size += *size;
    const bool is_wanted =
        upload->role > ROLE_NONE && upload->size <= upload->limit && !upload->file_errno;
    if (is_wanted && !upload->file) {
        g_byte_array_append(upload->body, (const guint8 *)data, (guint)*size);
    } else if (is_wanted &&
               (fwrite(data, 1, *size, upload->file) != *size || fflush(upload->file) != 0)) {
        upload->file_errno = errno;
    }
    *size = 0;
    return upload->size <= MAX(upload->limit, max_drained) ? MHD_YES : MHD_NO;
}

static enum MHD_Result answer(const Server *server, struct MHD_Connection *connection,
                              const char *method, const char *path, const Upload *upload,
                              bool *outwaits_reader)
{
    const char *host = request_header(connection, MHD_HTTP_HEADER_HOST);
    if (upload->role == ROLE_NONE && !origins_allow_host(server->names, host)) {
        return refuse(
            connection, ERROR_FORBIDDEN,
            "this daemon does not go by that name: add it to `hosts` in its configuration");
    }
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0 &&
        !origins_allow_write(server->names, host, request_header(connection, "Origin"))) {
        return refuse(
            connection, ERROR_FORBIDDEN,
            "another site's page may not write; if it is this dashboard, set `public_url`");
    }
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    Query query = {.values = values};
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_argument, &query);
    if (query.repeated && g_str_has_prefix(path, "/api/")) {
        return refuse(connection, ERROR_INPUT,
                      "the parameter \"%.100s\" is given twice; one that takes several values "
                      "takes them with commas",
                      query.repeated);
    }
    g_autoptr(GBytes) body = g_bytes_new_static(upload->body->data, upload->body->len);
    g_autofree char *file =
        upload->file ? g_strdup_printf("/proc/self/fd/%d", fileno(upload->file)) : NULL;
    Client client = {
        .api = server->api,
        .socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .next_look = g_get_monotonic_time() + 250 * G_TIME_SPAN_MILLISECOND,
    };
    const ApiRequest request = {
        .method = method,
        .path = path,
        .query = values,
        .body = body,
        .role = upload->role,
        .upload = file,
        .policy = find_policy(server, connection),
        .authorization = request_header(connection, MHD_HTTP_HEADER_AUTHORIZATION),
        .last_event = request_header(connection, "Last-Event-ID"),
        .wants_text = true,
        .is_abandoned = has_left,
        .client = &client,
    };
    g_auto(ApiResponse) response = api_handle(server->api, &request);
    *outwaits_reader = response.stream.outwaits_reader;
    if (response.status == MHD_HTTP_INTERNAL_SERVER_ERROR) {
        g_autofree char *shown = g_strescape(path, NULL);
        say("%s: %s", shown, json_text(response.json, "detail"));
    }
    return reply_send(connection, method, path, &response);
}

static bool set_timeout(struct MHD_Connection *connection, unsigned seconds)
{
    return MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, seconds) == MHD_YES;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *size, void **state)
{
    (void)version;
    const Server *server = context;
    Upload *upload = *state;
    if (!upload) {
        return begin(server, connection, method, path, state);
    }
    if (*size > 0) {
        if (upload->role > ROLE_NONE) {
            connections_touch(server->connections, connection, false);
        }
        return receive(upload, data, size);
    }
    if (upload->size > upload->limit) {
        return refuse_size(connection, upload->limit);
    }
    if (upload->file_errno) {
        return refuse(connection, ERROR_FULL, "cannot keep the upload: %s",
                      g_strerror(upload->file_errno));
    }
    /* The time that we take is not the client's silence. */
    if (!set_timeout(connection, 0)) {
        return MHD_NO;
    }
    connections_touch(server->connections, connection, true);
    bool outwaits_reader = false;
    const enum MHD_Result result =
        answer(server, connection, method, path, upload, &outwaits_reader);
    connections_touch(server->connections, connection, outwaits_reader);
    return set_timeout(connection, outwaits_reader ? PAUSED_READER_SECONDS : IDLE_SECONDS) ? result
                                                                                           : MHD_NO;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode why)
{
    const Server *server = context;
    if (why == MHD_REQUEST_TERMINATED_COMPLETED_OK) {
        (void)set_timeout(connection, IDLE_SECONDS);
        connections_touch(server->connections, connection, false);
    }
    Upload *upload = g_steal_pointer(state);
    if (upload) {
        g_byte_array_unref(upload->body);
        g_clear_pointer(&upload->file, fclose);
        g_free(upload);
    }
}

static Json *list_names(const Json *config)
{
    Json *names = json_object_new_array();
    json_append_text(names, "localhost");
    json_append_text(names, g_get_host_name());
    g_autofree char *public_name = NULL;
    if (g_uri_split_network(json_text_or(config, "public_url", ""), G_URI_FLAGS_NONE, NULL,
                            &public_name, NULL, NULL)) {
        json_append_text(names, public_name);
    }
    JSON_EACH (name, json_get(json_get(config, "site"), "hosts")) {
        json_append(names, json_object_get(name));
    }
    return names;
}

void server_note_config(Server *server, const Json *config)
{
    const Json *hosts = json_get(json_get(config, "site"), "hosts");
    if (json_text(config, "public_url") || json_length(hosts) > 0) {
        g_atomic_int_set(&server->is_exposed, true);
    }
}

Server *server_start(Api *api, const ServerSettings *settings, GError **error)
{
    const Json *site = json_get(settings->config, "site");
    const Json *tls = json_get(site, "tls");
    g_autoptr(Server) server = g_new(Server, 1);
    *server = (Server){
        .api = api,
        .tokens = settings->tokens,
        .data_directory = settings->data_directory,
        .reads_are_public = !json_text_is(site, "reads", "private"),
        .source = json_text(site, "source"),
        .unconfined = settings->unconfined,
        .names = list_names(settings->config),
        .connections = connections_new(MAX_CONNECTIONS),
    };
    if (tls &&
        (!g_file_get_contents(json_text(tls, "certificate"), &server->certificate, NULL, error) ||
         !g_file_get_contents(json_text(tls, "key"), &server->key, NULL, error))) {
        return NULL;
    }
    Listening listening;
    if (!listening_open(settings->address, tls ? "https" : "http", &listening, error)) {
        return NULL;
    }
    server->url = listening.url;
    json_append_text(server->names, listening.host);
    g_free(listening.host);
    server->is_exposed = !listening.is_loopback;
    server_note_config(server, settings->config);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listening.fd, NULL},
        {MHD_OPTION_THREAD_STACK_SIZE, STACK_SIZE, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS + SPARE_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, server},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)connections_notify, server->connections},
        {tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, server->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, server->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    /* A thread for each connection, so that no request waits behind a slow one. */
    server->daemon = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION |
                                          MHD_USE_ITC | (tls ? MHD_USE_TLS : 0),
                                      0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, options,
                                      MHD_OPTION_END);
    if (!server->daemon) {
        return fail_null(error, ERROR_FAILED, "cannot start the HTTP server%s",
                         tls ? ": are tls.certificate and tls.key a pair, in PEM?" : "");
    }
    return g_steal_pointer(&server);
}

void server_stop(Server *server)
{
    api_stop(server->api);
    g_clear_pointer(&server->daemon, MHD_stop_daemon);
    connections_free(server->connections);
    json_object_put(server->names);
    g_free(server->certificate);
    g_free(server->key);
    g_free(server->url);
    g_free(server);
}

const char *server_url(const Server *server)
{
    return server->url;
}
