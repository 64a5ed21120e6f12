/* Routes for runs, results and series. */
#include "api/handlers.h"

#include "base/date_text.h"
#include "base/files.h"
#include "data/side_by_side.h"
#include "formats/importer.h"
#include "frontends/command/tracing.h"
#include "host/job_user.h"
#include "measure/differences.h"
#include "model/spelling.h"
#include "store/catalog.h"

#include <microhttpd.h>

enum {
    MAX_SERIES_AT_ONCE = 200,
    MAX_POINTS_AT_ONCE = 200000,
    FEWEST_POINTS = 5,
    MOST_POINTS = 10000
};

Json *post_run(Call *call, GError **error)
{
    g_autoptr(Run) run = run_from_document(call->body, error);
    Receipt receipt;
    if (!run || !ingest_add(call->ingest, run, &receipt, error)) {
        return NULL;
    }
    call->response.status = receipt.is_new ? MHD_HTTP_CREATED : MHD_HTTP_OK;
    return receipt_to_json(&receipt);
}

static bool read_run_filter(const Call *call, RunFilter *filter, GError **error)
{
    const char *since = call_query(call, "since");
    const char *until = call_query(call, "until");
    *filter =
        (RunFilter){.branch = call_query(call, "branch"), .commit = call_query(call, "commit")};
    return (!since || date_parse(since, &filter->since, error)) &&
           (!until || date_parse(until, &filter->until, error));
}

Json *list_runs(Call *call, GError **error)
{
    RunFilter filter;
    Page page;
    const char *purpose = NULL;
    return read_run_filter(call, &filter, error) && call_page(call, &page, error) &&
                   call_choice(call, "purpose", "track trial", &purpose, error)
               ? store_list_runs(call->store, &filter, call_query(call, "project"),
                                 call_query(call, "device"), purpose, page, error)
               : NULL;
}

Json *get_run(Call *call, GError **error)
{
    return store_get_run(call->store, call->id, error);
}

Json *get_result(Call *call, GError **error)
{
    return store_get_result(call->store, call->id, error);
}

/* A JSON object, or n=1024,k=2. */
static Json *read_params(const char *text, GError **error)
{
    if (*text == '{') {
        return json_parse_object(text, strlen(text), error);
    }
    g_autoptr(Json) params = json_object_new_object();
    g_auto(GStrv) pairs = g_strsplit(text, ",", -1);
    for (char **pair = pairs; *pair; pair++) {
        char *value = strchr(*pair, '=');
        if (!value) {
            return fail_null(error, ERROR_INPUT, "params is like n=1024,k=2, or a JSON object");
        }
        *value++ = '\0';
        params_set(params, *pair, name_trim(value));
    }
    return g_steal_pointer(&params);
}

Json *list_series(Call *call, GError **error)
{
    const char *text = call_query(call, "params");
    g_autoptr(Json) given = text ? read_params(text, error) : NULL;
    g_autofree char *params = given ? params_canonical(given, error) : NULL;
    SeriesFilter filter = {
        .project = call_query(call, "project"),
        .benchmark = call_query(call, "benchmark"),
        .variant = call_query(call, "variant"),
        .device = call_query(call, "device"),
        .metric = call_query(call, "metric"),
        .method = call_query(call, "method"),
        .params = params,
    };
    Page page;
    return (params || !text) && read_run_filter(call, &filter.runs, error) &&
                   call_page(call, &page, error)
               ? store_list_series(call->store, &filter, page, error)
               : NULL;
}

Json *get_series(Call *call, GError **error)
{
    return store_get_series(call->store, call->id, error);
}

static bool read_point_filter(const Call *call, PointFilter *filter, Page *page, GError **error)
{
    const char *purpose = "track";
    *filter = (PointFilter){0};
    if (!call_choice(call, "purpose", "track trial all", &purpose, error) ||
        !call_integer(call, "max_points", FEWEST_POINTS, MOST_POINTS, &filter->max_points, error)) {
        return false;
    }
    filter->with_tracked = strcmp(purpose, "trial") != 0;
    filter->with_trials = strcmp(purpose, "track") != 0;
    return read_run_filter(call, &filter->runs, error) && call_page(call, page, error);
}

Json *list_points(Call *call, GError **error)
{
    PointFilter filter;
    Page page;
    return read_point_filter(call, &filter, &page, error)
               ? store_list_points(call->store, call->id, &filter, page, error)
               : NULL;
}

Json *list_points_of_many(Call *call, GError **error)
{
    PointFilter filter;
    Page page;
    g_auto(GStrv) ids =
        g_strsplit(call_query(call, "series") ? call_query(call, "series") : "", ",", -1);
    const int64_t count = g_strv_length(ids);
    if (!read_point_filter(call, &filter, &page, error)) {
        return NULL;
    }
    if (count == 0 || count > MAX_SERIES_AT_ONCE ||
        count * (filter.max_points ? filter.max_points : page.limit) > MAX_POINTS_AT_ONCE) {
        return fail_null(error, ERROR_INPUT,
                         "series must be 1 to %d ids with commas, for at most %d points",
                         MAX_SERIES_AT_ONCE, MAX_POINTS_AT_ONCE);
    }
    g_autoptr(Json) items = json_object_new_array();
    for (char **text = ids; *text; text++) {
        gint64 id = 0;
        g_ascii_string_to_signed(*text, 10, 1, G_MAXINT64, &id, NULL);
        g_autoptr(Json) points =
            store_list_points(call->store, id, &filter, (Page){.limit = page.limit}, error);
        if (!points) {
            return NULL;
        }
        Json *item = json_append_object(items);
        json_set_int(item, "series", id);
        json_set(item, "points", json_object_get(json_get(points, "items")));
        json_copy(item, points, "next");
    }
    return call_whole_list(g_steal_pointer(&items));
}

Json *list_environment_changes(Call *call, GError **error)
{
    g_autoptr(Json) changes =
        store_list_environments(call->store, call->id, call_query(call, "branch"), error);
    Json *items = changes ? json_object_new_array() : NULL;
    JSON_EACH (change, changes) {
        g_autoptr(Json) sentences = differences_in_machines(json_get(change, "before"),
                                                            json_get(change, "after"), NULL, NULL);
        if (json_length(sentences) > 0) {
            Json *item = json_append_object(items);
            json_copy(item, change, "result");
            json_copy(item, change, "time");
            json_set(item, "differences", g_steal_pointer(&sentences));
        }
    }
    return call_whole_list(items);
}

Json *list_benchmarks(Call *call, GError **error)
{
    const char *status = NULL;
    Page page;
    if (!call_choice(call, "status", "failing", &status, error) || !call_page(call, &page, error)) {
        return NULL;
    }
    const BenchmarkFilter filter = {call_query(call, "project"), call_query(call, "device"),
                                    call_query(call, "q"), status != NULL};
    return store_list_benchmarks(call->store, &filter, page, error);
}

Json *get_side_by_side(Call *call, GError **error)
{
    const char *a = call_query(call, "a");
    const char *b = call_query(call, "b");
    return a && *a && b && *b
               ? side_by_side(call->store, a, b, call_query(call, "project"),
                              call_query(call, "benchmark"), error)
               : fail_null(error, ERROR_INPUT, "a and b must each be a commit, or run:ID");
}

Json *get_timeline(Call *call, GError **error)
{
    g_autoptr(Json) result = store_get_result(call->store, call->id, error);
    const char *name = json_text(json_get(result, "trace"), "timeline");
    g_autofree char *by_command = tracing_timeline_path(call->queue->data_directory, name);
    g_autofree char *by_daemon = tracing_timeline_path(queue_files(call->queue), name);
    call->response.bytes = by_command ? read_file(by_command, NULL) : NULL;
    if (by_daemon && !call->response.bytes) {
        g_auto(JobUserScope) scope = job_user_enter();
        call->response.bytes = read_file(by_daemon, NULL);
    }
    call->response.content_type = "application/gzip";
    return result && !call->response.bytes
               ? fail_null(error, ERROR_NOT_FOUND, "it has no timeline, or has one no longer")
               : NULL;
}
