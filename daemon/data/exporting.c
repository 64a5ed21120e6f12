#include "data/exporting.h"

#include "store/dump.h"
#include "store/history.h"
#include "store/series.h"

#include <csv.h>

static const char *const run_columns[] = {
    "run", "project", "commit", "branch", "time", "commit_time", "order_time", "purpose", NULL,
};
static const char *const result_columns[] = {
    "benchmark", "variant", "params", "device",    "metric", "method", "unit",  "higher_is_better",
    "status",    "reason",  "value",  "statistic", "low",    "high",   "bytes", "flops",
    "excluded",  "samples", NULL,
};

struct Export {
    Store *store;
    char *project;
    bool is_csv;
    bool has_started;
    bool has_runs;
    bool has_ended;
    size_t table;
    int64_t after;
};

Export *export_start(const char *data_directory, bool is_csv, const char *project, GError **error)
{
    g_autoptr(Store) store = store_open(data_directory, error);
    if (!store || !store_begin_snapshot(store, error)) {
        return NULL;
    }
    Export *export = g_new(Export, 1);
    *export =
        (Export){.store = g_steal_pointer(&store), .project = g_strdup(project), .is_csv = is_csv};
    return export;
}

void export_free(Export *export)
{
    store_close(export->store);
    g_free(export->project);
    g_free(export);
}

static void append_cell(GString *text, Json *value)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    JSON_EACH (sample, value) {
        g_string_append_printf(cell, "%s%s", sample_index ? " " : "", json_print(sample));
    }
    if (value && !json_object_is_type(value, json_type_array)) {
        g_string_append(cell, json_object_is_type(value, json_type_string)
                                  ? json_object_get_string(value)
                                  : json_print(value));
    }
    /* A spreadsheet would run it as a formula. A real apostrophe gets one too, so that it can be
     * undone. */
    if (!json_is_number(value) && cell->len && strchr("=+-@\t\r\n '", cell->str[0])) {
        g_string_prepend_c(cell, '\'');
    }
    if (!strpbrk(cell->str, ",;\"\r\n\t")) {
        g_string_append(text, cell->str);
        return;
    }
    const size_t start = text->len;
    const size_t size = csv_write(NULL, 0, cell->str, cell->len);
    csv_write(g_string_set_size(text, start + size)->str + start, size, cell->str, cell->len);
}

static void append_rows(GString *text, const Json *run)
{
    JSON_EACH (result, json_get(run, "results")) {
        for (const char *const *column = run_columns; *column; column++) {
            append_cell(text, json_get(run, *column));
            g_string_append_c(text, ',');
        }
        for (const char *const *column = result_columns; *column; column++) {
            append_cell(text, json_get(result, *column));
            g_string_append(text, column[1] ? "," : "\r\n");
        }
    }
}

static void append_start(const Export *export, GString *text)
{
    g_autofree char *runs = g_strjoinv(",", (char **)run_columns);
    g_autofree char *results = g_strjoinv(",", (char **)result_columns);
    if (export->is_csv) {
        g_string_append_printf(text, "%s,%s\r\n", runs, results);
    } else {
        g_string_append_printf(text,
                               "{\"warptrend_export\":1,\"whole\":%s,\"one_spelling\":true}\n",
                               export->project ? "false" : "true");
    }
}

static bool append_run(Export *export, GString *text, GError **error)
{
    g_autoptr(Json) runs = store_dump_run(export->store, export->project, &export->after, error);
    Json *run = json_at(runs, 0);
    if (!run) {
        export->has_runs = true;
        export->after = 0;
    } else if (export->is_csv) {
        append_rows(text, run);
    } else {
        g_string_append_c(g_string_append(text, json_print(run)), '\n');
    }
    return runs != NULL;
}

static bool append_table(Export *export, GString *text, GError **error)
{
    const char *table = dumped_tables[export->table];
    g_autoptr(Json) rows = export->is_csv || export->project
                               ? json_object_new_array()
                               : store_dump_rows(export->store, table, &export->after, error);
    JSON_EACH (row, rows) {
        g_string_append_printf(text, "{\"table\":\"%s\",\"row\":%s}\n", table, json_print(row));
    }
    if (json_length(rows) == 0) {
        export->table++;
        export->after = 0;
    }
    return rows != NULL;
}

/* The last line shows that the file is whole. */
static bool append_end(Export *export, GString *text, GError **error)
{
    g_autoptr(Json) counts = store_count_rows(export->store, error);
    int64_t unseen;
    export->has_ended = true;
    if (!counts || !store_count_unseen(export->store, &unseen, error)) {
        return false;
    }
    if (!export->is_csv) {
        g_string_append_printf(text, "{\"end\":true,\"examined\":%" PRId64 "}\n",
                               json_int(counts, "results") - unseen);
    }
    return true;
}

bool export_next(Export *export, GString *text, GError **error)
{
    if (!export->has_started) {
        export->has_started = true;
        append_start(export, text);
    }
    bool is_fine = true;
    while (is_fine && text->len == 0 && !export->has_ended) {
        if (export->table == TABLES_BEFORE_RUNS && !export->has_runs) {
            is_fine = append_run(export, text, error);
        } else {
            is_fine = dumped_tables[export->table] ? append_table(export, text, error)
                                                   : append_end(export, text, error);
        }
    }
    return is_fine;
}
