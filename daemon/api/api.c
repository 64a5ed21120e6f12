#include "api/parameters.h"

#include <microhttpd.h>

enum { STORES_OF_A_KIND = 4 };

/* Stands in a pool for a connection that is not open yet. */
static char unopened;

struct Api {
    const Queue *queue;
    Ingest *ingest;
    RecentCache *recent;
    GAsyncQueue *stores[2]; /* for writers, and for readers */
    int is_stopping;
};

static void close_store(void *store)
{
    if (store != &unopened) {
        store_close(store);
    }
}

Api *api_new(const Queue *queue)
{
    Api *api = g_new(Api, 1);
    *api = (Api){
        .queue = queue,
        .ingest = ingest_new(queue->data_directory),
        .recent = recent_cache_new(),
    };
    for (size_t kind = 0; kind < G_N_ELEMENTS(api->stores); kind++) {
        api->stores[kind] = g_async_queue_new_full(close_store);
        for (int i = 0; i < STORES_OF_A_KIND; i++) {
            g_async_queue_push(api->stores[kind], &unopened);
        }
    }
    return api;
}

void api_free(Api *api)
{
    ingest_free(api->ingest);
    recent_cache_free(api->recent);
    g_async_queue_unref(api->stores[0]);
    g_async_queue_unref(api->stores[1]);
    g_free(api);
}

void api_stop(Api *api)
{
    g_atomic_int_set(&api->is_stopping, true);
}

bool api_is_stopping(Api *api)
{
    return g_atomic_int_get(&api->is_stopping);
}

Store *api_borrow_store(Api *api, bool only_reads, GError **error)
{
    void *store = g_async_queue_pop(api->stores[only_reads]);
    if (store != &unopened) {
        return store;
    }
    g_autoptr(Store) opened = store_open(api->queue->data_directory, error);
    return opened && (!only_reads || store_prepare_for_queries(opened, error))
               ? g_steal_pointer(&opened)
               : NULL;
}

void api_return_store(Api *api, bool only_reads, Store *store)
{
    if (store) {
        store_withhold_source(store, false);
        store_stop_when(store, NULL, NULL);
    }
    /* The one used last goes first, so that the others are opened only under load. */
    g_async_queue_push_front(api->stores[only_reads], store ? (void *)store : &unopened);
}

bool api_takes_upload(const char *path)
{
    return strcmp(path, "/api/v1/import") == 0;
}

void api_response_clear(ApiResponse *response)
{
    g_clear_pointer(&response->json, json_object_put);
    g_clear_pointer(&response->bytes, g_bytes_unref);
    if (response->stream.state) {
        response->stream.free(g_steal_pointer(&response->stream.state));
    }
}

void api_response_print(ApiResponse *response)
{
    if (!response->bytes && !response->stream.state) {
        const char *text = json_print(response->json);
        response->bytes = g_bytes_new(text, strlen(text));
        g_clear_pointer(&response->json, json_object_put);
    }
}

ApiResponse api_problem(ErrorCode code, const char *detail)
{
    const unsigned status = (unsigned)error_to_status(code);
    g_autofree char *valid = g_utf8_make_valid(detail, -1);
    Json *problem = json_object_new_object();
    json_set_text(problem, "type", "about:blank");
    json_set_text(problem, "title", MHD_get_reason_phrase_for(status));
    json_set_int(problem, "status", status);
    json_set_text(problem, "detail", valid);
    return (ApiResponse){
        .status = status, .content_type = "application/problem+json", .json = problem};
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

static const Route *find_route(const ApiRequest *request)
{
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    for (const Route *route = routes; route->method; route++) {
        if (strcmp(route->method, method) == 0 && path_matches(route->path, request->path, NULL)) {
            return route;
        }
    }
    return NULL;
}

static bool is_read(const Route *route)
{
    return strcmp(route->method, "GET") == 0;
}

static bool admits(const Route *route, const ApiRequest *request, GError **error)
{
    const Policy *policy = &request->policy;
    const bool is_open = is_read(route) && route->role == ROLE_READ && policy->reads_are_public;
    if (!is_open && route->role > request->role) {
        return fail(error, request->role == ROLE_NONE ? ERROR_UNAUTHORIZED : ERROR_FORBIDDEN,
                    "this needs the header `Authorization: Bearer TOKEN` with the role %s, which "
                    "%s.token in the daemon's data directory has",
                    role_names[route->role], role_names[MAX(route->role, ROLE_RUN)]);
    }
    if ((route->traits & RUNS_CODE) && policy->unconfined && request->role < ROLE_ADMIN) {
        return fail(error, ERROR_FORBIDDEN,
                    "this daemon takes jobs from the admin alone, because %s", policy->unconfined);
    }
    return !(route->traits & SHOWS_SOURCE) ||
           call_check_source(&(Call){.request = request}, "", error);
}

bool api_admits(const ApiRequest *request, GError **error)
{
    const Route *route = find_route(request);
    return !route || admits(route, request, error);
}

static Json *handle(const Route *route, Call *call, GError **error)
{
    if (!(route->traits & ONE_MOMENT)) {
        return route->handle(call, error);
    }
    if (!store_hold_moment(call->store, error)) {
        return NULL;
    }
    Json *answer = route->handle(call, error);
    store_release_moment(call->store);
    return answer;
}

static void call_with_store(Api *api, const Route *route, Call *call, GError **error)
{
    const ApiRequest *request = call->request;
    Store *store = api_borrow_store(api, is_read(route), error);
    if (store && is_read(route)) {
        store_withhold_source(store, call_withholds_source(call));
        store_stop_when(store, request->is_abandoned, request->client);
    }
    call->store = store;
    if (store && (!is_read(route) || call_respell_filters(call, error))) {
        call->response.json = handle(route, call, error);
    }
    /* Objects take many times the room of their text, so only a store's borrower holds them. */
    if (request->wants_text) {
        api_response_print(&call->response);
    }
    api_return_store(api, is_read(route), store);
}

static void call_without_store(Api *api, const Route *route, Call *call, GError **error)
{
    bool is_ready = true;
    if (is_read(route)) {
        call->store = api_borrow_store(api, true, error);
        is_ready = call->store && call_respell_filters(call, error);
        api_return_store(api, true, g_steal_pointer(&call->store));
    }
    if (is_ready) {
        call->response.json = route->handle(call, error);
    }
}

static void call_route(Api *api, const Route *route, Call *call, GError **error)
{
    if (!admits(route, call->request, error) ||
        !parameters_check(route, call->request->query, error)) {
        return;
    }
    if (!api_takes_upload(route->path) && !read_body(call, error)) {
        return;
    }
    if (call->name && !g_ascii_string_to_signed(call->name, 10, 1, G_MAXINT64, &call->id, NULL)) {
        call->id = 0;
    }
    (route->traits & OWN_STORE ? call_without_store : call_with_store)(api, route, call, error);
    g_clear_pointer(&call->filters, g_hash_table_unref);
}

static void dispatch(Api *api, Call *call, GError **error)
{
    const char *path = call->request->path;
    const char *method = call->request->method;
    const Route *route = find_route(call->request);
    if (route) {
        g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
        path_matches(route->path, path, names);
        call->name = names->len > 0 ? names->pdata[0] : NULL;
        call->inner_name = names->len > 1 ? names->pdata[1] : NULL;
        call_route(api, route, call, error);
        return;
    }
    g_autofree char *allowed = api_allowed_methods(path);
    g_autofree char *file = g_strconcat("web", strcmp(path, "/") == 0 ? "/index.html" : path, NULL);
    if (*allowed) {
        fail(error, ERROR_METHOD, "this route takes %s", allowed);
    } else if (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0) {
        call_send_resource(call, file, error);
    } else {
        fail(error, ERROR_NOT_FOUND, "there is no such route");
    }
}

ApiResponse api_handle(Api *api, const ApiRequest *request)
{
    Call call = {
        .api = api,
        .queue = api->queue,
        .ingest = api->ingest,
        .recent = api->recent,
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
