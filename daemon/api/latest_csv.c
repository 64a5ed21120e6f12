#include "api/latest_csv.h"

#include "formats/csv_writer.h"

enum { SERIES_AT_ONCE = 500 };

static const char *const series_columns[] = {
    "project", "benchmark", "variant", "params",           "device",
    "metric",  "method",    "unit",    "higher_is_better", NULL,
};
static const char *const point_columns[] = {
    "value", "low", "high", "status", "time", "commit", "branch", "purpose", NULL,
};

typedef struct {
    Api *api;
    GStringChunk *texts; /* the filter's */
    SeriesFilter filter;
    int64_t cursor;
    bool has_started;
    bool has_ended;
} Table;

static bool next_rows(void *state, GString *text, GError **error)
{
    Table *table = state;
    if (!table->has_started) {
        table->has_started = true;
        csv_append_headings(text, series_columns, ",");
        csv_append_headings(text, point_columns, CSV_ROW_END);
    }
    if (table->has_ended) {
        return true;
    }
    Store *store = api_borrow_store(table->api, true, error);
    const Page page = {table->cursor, SERIES_AT_ONCE};
    g_autoptr(Json) list = store ? store_list_series(store, &table->filter, page, error) : NULL;
    api_return_store(table->api, true, store);
    JSON_EACH (series, json_get(list, "items")) {
        csv_append_members(text, series, series_columns, ",");
        csv_append_members(text, json_get(series, "latest"), point_columns, CSV_ROW_END);
        table->cursor = json_int(series, "id");
    }
    table->has_ended = !json_get(list, "next");
    return list != NULL;
}

static void free_table(void *state)
{
    Table *table = state;
    g_string_chunk_free(table->texts);
    g_free(table);
}

ApiStream latest_csv_start(Api *api, const SeriesFilter *filter)
{
    Table *table = g_new(Table, 1);
    *table = (Table){.api = api, .texts = g_string_chunk_new(256), .filter = *filter};
    SeriesFilter *own = &table->filter;
    const char **texts[] = {&own->project, &own->benchmark,   &own->variant,
                            &own->device,  &own->metric,      &own->method,
                            &own->params,  &own->runs.branch, &own->runs.commit};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (*texts[i]) {
            *texts[i] = g_string_chunk_insert(table->texts, *texts[i]);
        }
    }
    return (ApiStream){.state = table, .next = next_rows, .free = free_table};
}
