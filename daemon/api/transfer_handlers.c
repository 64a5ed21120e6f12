/* Routes that move much at once, or without end: import, export, the feed and its events. */
#include "api/handlers.h"

#include "base/date_text.h"
#include "base/times.h"
#include "data/exporting.h"
#include "data/importing.h"
#include "queue/wake.h"
#include "store/catalog.h"

#include <malloc.h>
#include <microhttpd.h>

#define CHANGE_KINDS "run job regression series result annotation"

enum { MAX_STREAMS = 128, POLL_MS = 200, POLLS_PER_HEARTBEAT = 25, EVENTS_AT_ONCE = 200 };

Json *post_import(Call *call, GError **error)
{
    static const char *const names[] = {"project", "commit", "branch",
                                        "device",  "unit",   "benchmark"};
    static GMutex one_at_a_time; /* which bounds the memory */
    g_autoptr(Json) given = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (call_query(call, names[i])) {
            json_set_text(given, names[i], call_query(call, names[i]));
        }
    }
    const char *dry_run = "false";
    int64_t time;
    if (!call_choice(call, "dry_run", "true false", &dry_run, error) ||
        (call_query(call, "time") && !date_parse(call_query(call, "time"), &time, error))) {
        return NULL;
    }
    if (call_query(call, "time")) {
        json_set(given, "time", time_to_json(time));
    }
    const ImportSource source = {call->request->upload, call->request->body};
    const ImportRequest request = {given, strcmp(dry_run, "true") == 0,
                                   call->request->role >= ROLE_RUN};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&one_at_a_time);
    g_autoptr(Store) store = store_open(call->queue->data_directory, error);
    Json *summary = store ? importing_run(store, &source, &request, error) : NULL;
    malloc_trim(0);
    if (json_int(summary, "runs") > 0 && !request.is_dry_run) {
        call->response.status = MHD_HTTP_CREATED;
        wake_send(call->queue->data_directory, WAKE_RESULTS);
    }
    return summary;
}

static bool next_of_export(void *export, GString *text, GError **error)
{
    return export_next(export, text, error);
}

static void free_export(void *export)
{
    export_free(export);
}

Json *get_export(Call *call, GError **error)
{
    const char *format = "jsonl";
    if (call_choice(call, "format", "jsonl csv", &format, error)) {
        const bool is_csv = strcmp(format, "csv") == 0;
        Export *export =
            export_start(call->queue->data_directory, is_csv, call_query(call, "project"), error);
        call->response.stream = (ApiStream){export, next_of_export, free_export};
        call->response.content_type = is_csv ? "text/csv; charset=utf-8" : "application/x-ndjson";
    }
    return NULL;
}

Json *list_changes(Call *call, GError **error)
{
    const char *kinds = NULL;
    Page page;
    Json *list =
        call_choices(call, "kind", CHANGE_KINDS, &kinds, error) && call_page(call, &page, error)
            ? store_list_changes(call->store, kinds, page, error)
            : NULL;
    if (list) {
        const Json *items = json_get(list, "items");
        const Json *last = json_at(items, json_length(items) - 1);
        json_set_format(list, "cursor", "%" PRId64, last ? json_int(last, "id") : page.cursor);
    }
    return list;
}

static int stream_count;

typedef struct {
    Api *api;
    char *kinds;
    int64_t cursor;
    bool has_greeted;
} Listener;

static Json *read_news(const Listener *listener, GError **error)
{
    Store *store = api_borrow_store(listener->api, true, error);
    Json *news = store ? store_list_changes(store, listener->kinds,
                                            (Page){listener->cursor, EVENTS_AT_ONCE}, error)
                       : NULL;
    api_return_store(listener->api, true, store);
    return news;
}

/* A comment now and then keeps proxies patient, and finds out a reader that has gone. */
static bool next_events(void *state, GString *text, GError **error)
{
    Listener *listener = state;
    for (int poll = 0; text->len == 0 && !api_is_stopping(listener->api); poll++) {
        g_autoptr(Json) news = read_news(listener, error);
        if (!news) {
            return false;
        }
        JSON_EACH (change, json_get(news, "items")) {
            listener->cursor = json_int(change, "id");
            g_string_append_printf(text, "id: %" PRId64 "\nevent: %s\ndata: %s\n\n",
                                   listener->cursor, json_text(change, "kind"), json_print(change));
        }
        if (!listener->has_greeted || poll == POLLS_PER_HEARTBEAT) {
            g_string_append(text, ": alive\n\n");
            listener->has_greeted = true;
        } else if (text->len == 0) {
            g_usleep((gulong)POLL_MS * 1000);
        }
    }
    return true;
}

static void free_listener(void *state)
{
    Listener *listener = state;
    g_atomic_int_add(&stream_count, -1);
    g_free(listener->kinds);
    g_free(listener);
}

Json *get_events(Call *call, GError **error)
{
    const char *kinds = NULL;
    int64_t cursor;
    if (!call_choices(call, "kind", CHANGE_KINDS, &kinds, error) ||
        !store_last_change(call->store, &cursor, error) ||
        !call_integer(call, "cursor", 0, INT64_MAX, &cursor, error)) {
        return NULL;
    }
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){call->api, g_strdup(kinds), cursor, false};
    call->response.stream = (ApiStream){listener, next_events, free_listener};
    call->response.content_type = "text/event-stream";
    if (g_atomic_int_add(&stream_count, 1) >= MAX_STREAMS) {
        fail(error, ERROR_UNAVAILABLE, "%d streams of events are open already", MAX_STREAMS);
    }
    return NULL;
}
