/* Routes for series and their points. */
#include "api/handlers.h"

#include "api/latest_csv.h"
#include "formats/importer.h"
#include "measure/differences.h"
#include "model/spelling.h"

enum {
    MAX_SERIES_AT_ONCE = 200,
    MAX_POINTS_AT_ONCE = 200000,
    FEWEST_POINTS = 5,
    MOST_POINTS = 10000
};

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

static bool add_changes(Store *store, Json *all_series, int64_t days, GError **error)
{
    int64_t since;
    if (!recent_find_start(store, days, &since, error)) {
        return false;
    }
    JSON_EACH (series, all_series) {
        if (!recent_describe_series(store, series, since, error)) {
            return false;
        }
    }
    return true;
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
    const char *format = "json";
    int64_t days = 0;
    Page page;
    if ((text && !params) || !call_run_filter(call, &filter.runs, error) ||
        !call_choice(call, "format", "json csv", &format, error) ||
        !call_days(call, &days, error) || !call_page(call, &page, error)) {
        return NULL;
    }
    if (strcmp(format, "json") == 0) {
        g_autoptr(Json) list = store_list_series(call->store, &filter, page, error);
        return list && (!days || add_changes(call->store, json_get(list, "items"), days, error))
                   ? g_steal_pointer(&list)
                   : NULL;
    }
    if (call_query(call, "limit") || call_query(call, "cursor") || days) {
        return fail_null(error, ERROR_INPUT, "CSV comes whole, and takes no limit, cursor or days");
    }
    call->response.stream = latest_csv_start(call->api, &filter);
    call->response.content_type = "text/csv; charset=utf-8";
    return NULL;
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
        !call_integer(call, "first", 1, INT64_MAX, &filter->first, error) ||
        !call_integer(call, "last", 1, INT64_MAX, &filter->last, error) ||
        !call_integer(call, "max_points", FEWEST_POINTS, MOST_POINTS, &filter->max_points, error)) {
        return false;
    }
    filter->with_tracked = strcmp(purpose, "trial") != 0;
    filter->with_trials = strcmp(purpose, "track") != 0;
    return call_run_filter(call, &filter->runs, error) && call_page(call, page, error);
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
    return call_short_list(call, items, error);
}
