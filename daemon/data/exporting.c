#include "data/exporting.h"

#include "formats/csv_writer.h"

static const char *const run_columns[] = {
    "run", "project", "commit", "branch", "time", "commit_time", "order_time", "purpose", NULL,
};
static const char *const result_columns[] = {
    "benchmark", "variant", "params",     "device",
    "metric",    "method",  "unit",       "higher_is_better",
    "status",    "reason",  "value",      "statistic",
    "low",       "high",    "bytes",      "flops",
    "excluded",  "samples", "arithmetic", NULL,
};

struct Export {
    Store *store;
    Dump *dump;
    bool is_csv;
    bool is_whole;
    bool has_started;
    bool has_runs;
    bool has_ended;
    size_t table;
    int64_t after;    /* in that table */
    Json *run;        /* whose results are being written, or NULL */
    bool has_results; /* of it so far */
};

bool export_is_whole(const ExportRequest *request)
{
    const DumpFilter *filter = &request->filter;
    const RunFilter *runs = &filter->runs;
    return !request->is_csv && !filter->project && !filter->benchmark && !filter->device &&
           !runs->branch && !runs->commit && !runs->since && !runs->until;
}

Export *export_start(const char *data_directory, const ExportRequest *request, GError **error)
{
    const bool is_whole = export_is_whole(request);
    g_autoptr(Store) store = store_open(data_directory, error);
    Dump *dump = store ? dump_start(store, &request->filter, is_whole, error) : NULL;
    if (!dump) {
        return NULL;
    }
    store_withhold_source(store, request->withholds_source);
    Export *export = g_new(Export, 1);
    *export = (Export){
        .store = g_steal_pointer(&store),
        .dump = dump,
        .is_csv = request->is_csv,
        .is_whole = is_whole,
    };
    return export;
}

void export_free(Export *export)
{
    json_object_put(export->run);
    dump_free(export->dump);
    store_close(export->store);
    g_free(export);
}

static void append_start(const Export *export, GString *text)
{
    if (export->is_csv) {
        csv_append_headings(text, run_columns, ",");
        csv_append_headings(text, result_columns, CSV_ROW_END);
    } else if (export->is_whole) {
        g_string_append_printf(
            text, "{\"warptrend_export\":1,\"whole\":true,\"one_spelling\":true,\"last_ids\":%s}\n",
            json_print(json_get(dump_summary(export->dump), "last_ids")));
    } else {
        g_string_append(text, EXPORT_OF_RUNS_START);
    }
}

static void append_result(Export *export, Json *result, GString *text)
{
    if (export->is_csv) {
        csv_append_members(text, export->run, run_columns, ",");
        csv_append_members(text, result, result_columns, CSV_ROW_END);
        return;
    }
    if (!export->has_results) {
        const char *members = json_print(export->run);
        g_string_append_len(text, members, (gssize)strlen(members) - 1);
    }
    g_string_append(text, export->has_results ? "," : ",\"results\":[");
    g_string_append(text, json_print(result));
    export->has_results = true;
}

static bool append_results(Export *export, GString *text, GError **error)
{
    bool is_last;
    g_autoptr(Json) results = dump_next_results(export->dump, &is_last, error);
    JSON_EACH (result, results) {
        append_result(export, result, text);
    }
    if (results && is_last) {
        g_string_append(text, export->has_results ? "]}\n" : "");
        g_clear_pointer(&export->run, json_object_put);
    }
    return results != NULL;
}

static bool start_run(Export *export, GError **error)
{
    g_autoptr(Json) runs = dump_next_run(export->dump, error);
    export->run = json_object_get(json_at(runs, 0));
    export->has_results = false;
    export->has_runs = !export->run;
    return runs != NULL;
}

static bool append_table(Export *export, GString *text, GError **error)
{
    g_autoptr(Json) rows = export->is_whole
                               ? dump_next_rows(export->dump, export->table, &export->after, error)
                               : json_object_new_array();
    JSON_EACH (row, rows) {
        g_string_append_printf(text, "{\"table\":\"%s\",\"row\":", dump_table_name(export->table));
        g_string_append(g_string_append(text, json_print(row)), "}\n");
    }
    if (json_length(rows) == 0) {
        export->table++;
        export->after = 0;
    }
    return rows != NULL;
}

/* The last line shows that the file is whole. */
static void append_end(Export *export, GString *text)
{
    export->has_ended = true;
    if (!export->is_csv) {
        g_string_append_printf(text, "{\"end\":true,\"examined\":%" PRId64 "}\n",
                               json_int(dump_summary(export->dump), "examined"));
    }
}

static bool append_piece(Export *export, GString *text, GError **error)
{
    if (export->run) {
        return append_results(export, text, error);
    }
    if (export->table == TABLES_BEFORE_RUNS && !export->has_runs) {
        return start_run(export, error);
    }
    if (dump_table_name(export->table)) {
        return append_table(export, text, error);
    }
    append_end(export, text);
    return true;
}

bool export_next(Export *export, GString *text, GError **error)
{
    if (!export->has_started) {
        export->has_started = true;
        append_start(export, text);
    }
    while (text->len == 0 && !export->has_ended) {
        if (!append_piece(export, text, error)) {
            return false;
        }
    }
    return true;
}
