#include "cli/client.h"

#include "api/api.h"
#include "api/token.h"
#include "cli/http.h"
#include "outbox/sender.h"
#include "regressions/detection.h"
#include "service/kinds.h"
#include "service/runner.h"

#include <errno.h>
#include <unistd.h>

struct Client {
    char *server;
    char *token;
    Role least_role; /* without a server */
    Queue queue;
    Api *api;
    Runner *runner; /* started by the first write, which may be a job */
};

Client *client_new(const char *data_directory, const char *server, GError **error)
{
    g_autoptr(Client) client = g_new0(Client, 1);
    const char *token = g_getenv("WARPTREND_TOKEN");
    if (!server) {
        client->token = g_strconcat("Bearer ", token, NULL);
        client->queue = (Queue){
            .data_directory = data_directory, .kinds = job_kinds, .runner = runner_new_id()};
        client->least_role = ROLE_RUN;
        client->api = api_new(&client->queue);
        return g_steal_pointer(&client);
    }
    client->server = g_strconcat(server, g_str_has_suffix(server, "/") ? "" : "/", NULL);
    client->token =
        token && *token ? g_strstrip(g_strdup(token)) : token_read(data_directory, ROLE_RUN, NULL);
    if (client->token && strpbrk(client->token, "\r\n")) {
        return fail_null(error, ERROR_INPUT, "the token must be one line");
    }
    return g_steal_pointer(&client);
}

void client_free(Client *client)
{
    g_clear_pointer(&client->runner, runner_stop);
    g_clear_pointer(&client->api, api_free);
    g_free(client->server);
    g_free(client->token);
    g_free(client);
}

bool client_is_remote(const Client *client)
{
    return client->server != NULL;
}

void client_act_as_admin(Client *client)
{
    client->least_role = ROLE_ADMIN;
}

char *client_escape(const char *text)
{
    return g_uri_escape_string(text, NULL, false);
}

static GBytes *drain(const ApiStream *stream, FILE *sink, GError **error)
{
    g_autoptr(GString) piece = g_string_new(NULL);
    do {
        if (!stream->next(stream->state, g_string_truncate(piece, 0), error)) {
            return NULL;
        }
        if (fwrite(piece->str, 1, piece->len, sink) != piece->len) {
            return fail_null(error, ERROR_FAILED, "cannot write: %s", g_strerror(errno));
        }
    } while (piece->len > 0);
    return g_bytes_new(NULL, 0);
}

static GBytes *call_here(Client *client, const char *path, const HttpRequest *what,
                         unsigned *status, GError **error)
{
    const bool writes = what->body || what->upload;
    if (what->body && !client->runner && !(client->runner = runner_start(&client->queue, error))) {
        return NULL;
    }
    g_auto(GStrv) parts = g_strsplit(path, "?", 2);
    g_autofree char *unescaped = g_uri_unescape_string(parts[0], NULL);
    g_autofree char *full_path = g_strconcat("/api/v1/", unescaped, NULL);
    g_autoptr(GHashTable) query = g_uri_parse_params(parts[1] ? parts[1] : "", -1, "&", 0, NULL);
    g_autoptr(Tokens) tokens = what->body ? tokens_load(client->queue.data_directory, error) : NULL;
    if (what->body && !tokens) {
        return NULL;
    }
    /* Whoever can write the database may run jobs, but acts as its admin only on purpose. */
    const Role role =
        tokens ? MAX(tokens_role(tokens, client->token), client->least_role) : client->least_role;
    const ApiRequest request = {writes ? "POST" : "GET",
                                full_path,
                                query,
                                what->body,
                                role,
                                what->upload,
                                .policy = {.reads_are_public = true, .source_is_public = true}};
    g_auto(ApiResponse) response = api_handle(client->api, &request);
    *status = response.status;
    if (response.stream.state) {
        return drain(&response.stream, what->sink, error);
    }
    if (response.bytes && what->sink) {
        gsize size;
        const void *data = g_bytes_get_data(response.bytes, &size);
        return fwrite(data, 1, size, what->sink) == size
                   ? g_bytes_new(NULL, 0)
                   : fail_null(error, ERROR_FAILED, "cannot write: %s", g_strerror(errno));
    }
    if (response.bytes) {
        return g_bytes_ref(response.bytes);
    }
    const char *text = json_print(response.json);
    return g_bytes_new(text, strlen(text));
}

static Json *parse(GBytes *bytes, GError **error)
{
    gsize size;
    const char *text = g_bytes_get_data(bytes, &size);
    Json *document = json_parse_object(text ? text : "", size, NULL);
    return document ? document
                    : fail_null(error, ERROR_FAILED, "the server's answer is not warptrend's JSON");
}

static GBytes *call(Client *client, const char *path, HttpRequest what, GError **error)
{
    unsigned status = 0;
    g_autofree char *url =
        client->server ? g_strconcat(client->server, "api/v1/", path, NULL) : NULL;
    what.url = url;
    what.token = client->token;
    g_autoptr(GBytes) answer =
        url ? http_request(&what, &status, error) : call_here(client, path, &what, &status, error);
    if (!answer || status < 300) {
        return g_steal_pointer(&answer);
    }
    g_autoptr(Json) problem = parse(answer, NULL);
    if (!json_text(problem, "detail")) {
        return fail_null(error, ERROR_FAILED, "%s answered with HTTP status %u", url, status);
    }
    const ErrorCode code = error_from_status(status);
    if (code == ERROR_UNAUTHORIZED || code == ERROR_FORBIDDEN) {
        return fail_null(error, code, "%s; set WARPTREND_TOKEN to the token",
                         json_text(problem, "detail"));
    }
    return fail_null(error, code, "%s", json_text(problem, "detail"));
}

Json *client_get(Client *client, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GBytes) answer = call(client, path, (HttpRequest){0}, error);
    return answer ? parse(answer, error) : NULL;
}

Json *client_post(Client *client, Json *body, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *text = body ? json_print(body) : "{}";
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    g_autoptr(GBytes) answer = call(client, path, (HttpRequest){.body = bytes}, error);
    return answer ? parse(answer, error) : NULL;
}

Json *client_list(Client *client, const char *path, GError **error)
{
    g_autoptr(Json) items = json_object_new_array();
    g_autoptr(Json) page = NULL;
    do {
        g_autofree char *cursor = page ? client_escape(json_text(page, "next")) : NULL;
        json_object_put(page);
        page = client_get(client, error, "%s%climit=1000%s%s", path, strchr(path, '?') ? '&' : '?',
                          cursor ? "&cursor=" : "", cursor ? cursor : "");
        JSON_EACH (item, json_get(page, "items")) {
            json_append(items, json_object_get(item));
        }
    } while (json_text(page, "next"));
    return page ? g_steal_pointer(&items) : NULL;
}

char *client_path(const char *path, const Json *query)
{
    GString *text = g_string_new(path);
    if (query) {
        json_object_object_foreach (query, name, value) {
            if (value) {
                g_autofree char *escaped = client_escape(json_object_get_string(value));
                g_string_append_printf(text, "%c%s=%s", strchr(text->str, '?') ? '&' : '?', name,
                                       escaped);
            }
        }
    }
    return g_string_free(text, false);
}

bool client_catch_up(Client *client, GError **error)
{
    if (client->server || sender_is_running(&client->queue)) {
        return true;
    }
    g_autoptr(Store) store = store_open(client->queue.data_directory, error);
    return store && detection_catch_up(store, NULL, error);
}

Json *client_upload(Client *client, const char *path, const char *file, GError **error)
{
    g_autoptr(GBytes) answer = call(client, path, (HttpRequest){.upload = file}, error);
    return answer ? parse(answer, error) : NULL;
}

bool client_save(Client *client, const char *path, const char *file, GError **error)
{
    /* What was there stays until the new file is whole. */
    const bool is_replaced = file && (g_file_test(file, G_FILE_TEST_IS_REGULAR) ||
                                      !g_file_test(file, G_FILE_TEST_EXISTS));
    g_autofree char *partial =
        is_replaced ? g_strdup_printf("%s.%d.partial", file, getpid()) : g_strdup(file);
    FILE *sink = file ? fopen(partial, "we") : stdout;
    if (!sink) {
        return fail(error, ERROR_INPUT, "cannot write %s: %s", file, g_strerror(errno));
    }
    g_autoptr(GBytes) answer = call(client, path, (HttpRequest){.sink = sink}, error);
    const bool is_written =
        (!file || fclose(sink) == 0) && answer && (!is_replaced || rename(partial, file) == 0);
    if (answer && !is_written) {
        fail(error, ERROR_FAILED, "cannot write %s: %s", file, g_strerror(errno));
    }
    if (is_replaced && !is_written) {
        (void)remove(partial);
    }
    return is_written;
}
