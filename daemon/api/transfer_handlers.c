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

enum {
    MAX_EXPORTS = 8,
    MAX_STREAMS = 128,
    POLL_MS = 200,
    POLLS_PER_HEARTBEAT = 25,
    EVENTS_AT_ONCE = 200
};

static Json *pick_parameters(const Call *call, const char *const *names)
{
    Json *picked = json_object_new_object();
    for (; *names; names++) {
        if (call_query(call, *names)) {
            json_set_text(picked, *names, call_query(call, *names));
        }
    }
    return picked;
}

Json *post_import(Call *call, GError **error)
{
    static GMutex one_at_a_time; /* which bounds the memory */
    g_autoptr(Json) given =
        pick_parameters(call, WORDS("project", "commit", "branch", "device", "unit", "benchmark"));
    g_autoptr(Json) said =
        pick_parameters(call, WORDS("columns", "variants", "params", "ignore", "decimal", "dates",
                                    "spelling", "better", "file"));
    g_auto(TableOptions) table = {0};
    const char *dry_run = "false";
    const char *when = call_query(call, "time");
    int64_t time;
    if (!call_choice(call, "dry_run", "true false", &dry_run, error) ||
        !table_options_read(&table, said, error) || (when && !date_parse(when, &time, error))) {
        return NULL;
    }
    if (when) {
        json_set(given, "time", time_to_json(time));
    }
    const ImportSource source = {call->request->upload, call->request->body, &table};
    const ImportRequest request = {given, strcmp(dry_run, "true") == 0,
                                   call->request->role >= ROLE_RUN};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&one_at_a_time);
    g_autoptr(Store) store = store_open(call->queue->data_directory, error);
    Json *summary = store ? importing_run(store, &source, &request, error) : NULL;
    malloc_trim(0);
    if (json_int(summary, "runs") > 0 && !request.is_dry_run) {
        call->response.status = MHD_HTTP_CREATED;
    }
    /* Also after a failure: the detector has waited with what others sent meanwhile. */
    wake_send(call->queue->data_directory, WAKE_RESULTS);
    return summary;
}

/* Each holds a copy of the series for as long as its reader pauses. */
static int exports_without_token;

typedef struct {
    Export *export;
    bool has_token;
} Download;

static bool next_of_export(void *state, GString *text, GError **error)
{
    const Download *download = state;
    return export_next(download->export, text, error);
}

static void free_download(void *state)
{
    Download *download = state;
    g_atomic_int_add(&exports_without_token, download->has_token ? 0 : -1);
    g_clear_pointer(&download->export, export_free);
    g_free(download);
}

Json *get_export(Call *call, GError **error)
{
    const char *format = "jsonl";
    ExportRequest request = {
        .filter = {call_query(call, "project"), call_query(call, "benchmark"),
                   call_query(call, "device")},
        .withholds_source = call_withholds_source(call),
    };
    if (!call_choice(call, "format", "jsonl csv", &format, error) ||
        !call_run_filter(call, &request.filter.runs, error)) {
        return NULL;
    }
    request.is_csv = strcmp(format, "csv") == 0;
    if (export_is_whole(&request) &&
        !call_check_source(call, ", and a whole export has them; CSV or a filtered one has not",
                           error)) {
        return NULL;
    }
    Download *download = g_new0(Download, 1);
    download->has_token = call->request->role > ROLE_NONE;
    call->response.stream =
        (ApiStream){download, next_of_export, free_download, .outwaits_reader = true};
    call->response.content_type =
        request.is_csv ? "text/csv; charset=utf-8" : "application/x-ndjson";
    if (!download->has_token && g_atomic_int_add(&exports_without_token, 1) >= MAX_EXPORTS) {
        return fail_null(error, ERROR_UNAVAILABLE,
                         "%d exports are under way already; one with a token need not wait",
                         MAX_EXPORTS);
    }
    download->export = export_start(call->queue->data_directory, &request, error);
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
    const char *last = call->request->last_event;
    if (last && !g_ascii_string_to_signed(last, 10, 0, INT64_MAX, &cursor, NULL)) {
        return fail_null(error, ERROR_INPUT, "Last-Event-ID must be the id of an event");
    }
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){call->api, g_strdup(kinds), cursor, false};
    call->response.stream =
        (ApiStream){.state = listener, .next = next_events, .free = free_listener};
    call->response.content_type = "text/event-stream";
    if (g_atomic_int_add(&stream_count, 1) >= MAX_STREAMS) {
        fail(error, ERROR_UNAVAILABLE, "%d streams of events are open already", MAX_STREAMS);
    }
    return NULL;
}
