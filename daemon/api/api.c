#include "api/call.h"

#include <microhttpd.h>

struct Api {
    const Queue *queue;
    GAsyncQueue *idle_stores; /* a connection for each request under way, kept for the next */
};

static void close_store(void *store)
{
    store_close(store);
}

Api *api_new(const Queue *queue)
{
    Api *api = g_new(Api, 1);
    *api = (Api){queue, g_async_queue_new_full(close_store)};
    return api;
}

void api_free(Api *api)
{
    g_async_queue_unref(api->idle_stores);
    g_free(api);
}

void api_response_clear(ApiResponse *response)
{
    g_clear_pointer(&response->json, json_object_put);
    g_clear_pointer(&response->bytes, g_bytes_unref);
}

ApiResponse api_problem(ErrorCode status, const char *detail)
{
    g_autofree char *valid = g_utf8_make_valid(detail, -1);
    Json *problem = json_object_new_object();
    json_set_text(problem, "type", "about:blank");
    json_set_text(problem, "title", MHD_get_reason_phrase_for(status));
    json_set_int(problem, "status", status);
    json_set_text(problem, "detail", valid);
    return (ApiResponse){status, "application/problem+json", problem, NULL};
}

/* If `names` is not NULL, it gets what stands for the pattern's holes, which are whole segments. */
static bool path_matches(const char *pattern, const char *path, GPtrArray *names)
{
    while (*pattern && *path) {
        const size_t length = strcspn(path, "/");
        if (*pattern == '{' && length > 0) {
            if (names) {
                g_ptr_array_add(names, g_strndup(path, length));
            }
            pattern = strchr(pattern, '}') + 1;
            path += length;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return !*pattern && !*path;
}

char *api_allowed_methods(const char *path)
{
    GString *methods = g_string_new(NULL);
    for (const Route *route = routes; route->method; route++) {
        if (path_matches(route->path, path, NULL)) {
            g_string_append_printf(methods, "%s%s", methods->len ? ", " : "", route->method);
        }
    }
    return g_string_free(methods, false);
}

static bool read_body(Call *call, GError **error)
{
    gsize size = 0;
    const char *text = call->request->body ? g_bytes_get_data(call->request->body, &size) : NULL;
    call->body = size ? json_parse_object(text, size, error) : json_object_new_object();
    return call->body != NULL;
}

static void call_route(Api *api, const Route *route, Call *call, GError **error)
{
    if (route->role > ROLE_NONE && call->request->role == ROLE_NONE) {
        fail(error, ERROR_UNAUTHORIZED,
             "this needs the header `Authorization: Bearer TOKEN`, with the token in admin.token "
             "in the daemon's data directory");
        return;
    }
    if (route->role > call->request->role) {
        fail(error, ERROR_FORBIDDEN, "this needs the token in admin.token");
        return;
    }
    if (!read_body(call, error)) {
        return;
    }
    if (call->name && !g_ascii_string_to_signed(call->name, 10, 1, G_MAXINT64, &call->id, NULL)) {
        call->id = 0;
    }
    call->store = g_async_queue_try_pop(api->idle_stores);
    call->store = call->store ? call->store : store_open(api->queue->data_directory, error);
    if (call->store) {
        call->response.json = route->handle(call, error);
        g_async_queue_push(api->idle_stores, call->store);
    }
}

static void dispatch(Api *api, Call *call, GError **error)
{
    const char *path = call->request->path;
    const char *method = strcmp(call->request->method, "HEAD") == 0 ? "GET" : call->request->method;
    for (const Route *route = routes; route->method; route++) {
        if (strcmp(route->method, method) == 0 && path_matches(route->path, path, NULL)) {
            g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
            path_matches(route->path, path, names);
            call->name = names->len > 0 ? names->pdata[0] : NULL;
            call->inner_name = names->len > 1 ? names->pdata[1] : NULL;
            call_route(api, route, call, error);
            return;
        }
    }
    g_autofree char *allowed = api_allowed_methods(path);
    g_autofree char *file = g_strconcat("web", strcmp(path, "/") == 0 ? "/index.html" : path, NULL);
    if (*allowed) {
        fail(error, ERROR_METHOD, "this route takes %s", allowed);
    } else if (strcmp(method, "GET") == 0) {
        call_send_resource(call, file, error);
    } else {
        fail(error, ERROR_NOT_FOUND, "there is no such route");
    }
}

ApiResponse api_handle(Api *api, const ApiRequest *request)
{
    Call call = {
        .queue = api->queue,
        .request = request,
        .response = {.status = MHD_HTTP_OK, .content_type = "application/json"},
    };
    g_autoptr(GError) error = NULL;
    dispatch(api, &call, &error);
    json_object_put(call.body);
    if (error) {
        api_response_clear(&call.response);
        return api_problem(error_code(error), error->message);
    }
    return call.response;
}
