/* Routes for series and their points. */
#include "api/handlers.h"

#include "api/latest_csv.h"
#include "data/joined.h"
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

/* A page of one series' points, in the history that the call asks for. */
static Json *read_points(const Call *call, int64_t series, const PointFilter *filter, Page page,
                         GError **error)
{
    const char *history = "measured";
    if (!call_choice(call, "history", "measured joined", &history, error)) {
        return NULL;
    }
    g_autoptr(Json) points = store_list_points(call->store, series, filter, page, error);
    if (!points || strcmp(history, "measured") == 0) {
        return g_steal_pointer(&points);
    }
    return joined_scale_points(call->store, series, points, error) ? g_steal_pointer(&points)
                                                                   : NULL;
}

Json *list_points(Call *call, GError **error)
{
    PointFilter filter;
    Page page;
    return read_point_filter(call, &filter, &page, error)
               ? read_points(call, call->id, &filter, page, error)
               : NULL;
}

/* What is no number becomes 0, which is no series. */
static Json *read_series_ids(const Call *call)
{
    const char *given = call_query(call, "series");
    g_auto(GStrv) texts = g_strsplit(given ? given : "", ",", -1);
    Json *ids = json_object_new_array();
    for (char **text = texts; *text; text++) {
        gint64 id = 0;
        g_ascii_string_to_signed(*text, 10, 1, G_MAXINT64, &id, NULL);
        json_append(ids, json_object_new_int64(id));
    }
    return ids;
}

Json *list_points_of_many(Call *call, GError **error)
{
    PointFilter filter;
    Page page;
    g_autoptr(Json) ids = read_series_ids(call);
    const int64_t count = (int64_t)json_length(ids);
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
    JSON_EACH (given, ids) {
        const int64_t id = json_object_get_int64(given);
        g_autoptr(Json) points = read_points(call, id, &filter, (Page){.limit = page.limit}, error);
        if (!points) {
            return NULL;
        }
        Json *item = json_append_object(items);
        json_set_int(item, "series", id);
        json_set(item, "points", json_object_get(json_get(points, "items")));
        json_copy(item, points, "next");
        json_copy(item, points, "scales");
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

Json *list_joins(Call *call, GError **error)
{
    g_autoptr(Json) ids = read_series_ids(call);
    if (json_length(ids) == 0 || json_length(ids) > MAX_SERIES_AT_ONCE ||
        json_lists_text(ids, "0")) {
        return fail_null(error, ERROR_INPUT, "series must be 1 to %d ids with commas",
                         MAX_SERIES_AT_ONCE);
    }
    return call_whole_list(joined_list_joins(call->store, ids, error));
}
