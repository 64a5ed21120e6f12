#include "formats/importer.h"

#include "formats/own_lines.h"
#include "model/run_document.h"

#define EXPORT_FORMAT "warptrend export"
#define UNKNOWN_JSON                                                                               \
    "it is JSON, but of no tool that warptrend knows; a list of results needs the members benchmark, value and unit"

static const JsonFormat *const json_formats[] = {
    &google_benchmark_format, &pytest_format,           &nvbench_json_format,
    &hyperfine_format,        &benchmark_action_format, &asv_format,
    &criterion_format,        &cargo_criterion_format,  &bencher_format,
};

static const CsvFormat *const csv_formats[] = {
    &nsys_format,
    &ncu_format,
    &nvbench_csv_format,
    &rajaperf_format,
    &google_benchmark_csv_format,
    &criterion_csv_format,
};

/* Its phase is one letter. */
static bool is_trace_event(const Json *item)
{
    return strlen(json_text_or(item, "ph", "")) == 1 &&
           (json_get(item, "ts") || json_get(item, "dur") || json_get(item, "pid"));
}

/* A trace's events go to `trace`, and other items to the document's "results" if it has them. */
static bool read_list(JsonStream *stream, Json *document, Kineto *trace, GError **error)
{
    Json *results = json_get(document, "results");
    while (!json_stream_take(stream, ']')) {
        g_autoptr(Json) item = NULL;
        if (!json_stream_read(stream, &item, error) || !kineto_add_event(trace, item, error)) {
            return false;
        }
        if (is_trace_event(item)) {
            json_set_flag(document, "traceEvents", true);
        } else if (json_object_is_type(results, json_type_array) &&
                   json_length(results) <= MAX_RESULTS) {
            json_append(results, g_steal_pointer(&item));
        }
        if (!json_stream_end_item(stream, ']', error)) {
            return false;
        }
    }
    return true;
}

/* Gathers an object's members, except for a trace's events. */
static bool read_members(JsonStream *stream, Json *document, Kineto *trace, GError **error)
{
    if (json_stream_take(stream, '[')) {
        json_add_array(document, "results");
        return json_stream_peek(stream) != '{' || read_list(stream, document, trace, error);
    }
    if (!json_stream_take(stream, '{')) {
        return json_stream_fail(stream, "an object", error);
    }
    while (!json_stream_take(stream, '}')) {
        g_autofree char *name = json_stream_read_name(stream, error);
        Json *value = NULL;
        if (!name) {
            return false;
        }
        const bool are_events = strcmp(name, "traceEvents") == 0 && json_stream_take(stream, '[');
        json_set_flag(document, name, are_events);
        if (are_events ? !read_list(stream, document, trace, error)
                       : !json_stream_read(stream, &value, error)) {
            return false;
        }
        if (!are_events) {
            json_set(document, name, value);
        }
        if (!json_stream_end_item(stream, '}', error)) {
            return false;
        }
    }
    return true;
}

/* Other tools' lists have the member benchmark too. */
static bool is_ours(const Json *document, bool is_list)
{
    const Json *first = json_at(json_get(document, "results"), 0);
    const bool has_outcome =
        json_get(first, "value") || json_get(first, "samples") || json_get(first, "status");
    return json_get(document, "warptrend_export") ||
           (json_text(first, "benchmark") && (has_outcome || !is_list));
}

static const JsonFormat *find_json_format(const Json *document)
{
    for (size_t i = 0; i < G_N_ELEMENTS(json_formats); i++) {
        if (json_formats[i]->recognises(document)) {
            return json_formats[i];
        }
    }
    return NULL;
}

/* Each of these sets `format` once it knows it, and fails without an error if it never does. */
static bool read_json(Importer *importer, const char **format, GError **error)
{
    g_autoptr(GInputStream) input = source_open(importer->source, error);
    g_autoptr(JsonStream) stream = input ? json_stream_new(input) : NULL;
    if (!stream || !json_stream_find_start(stream)) {
        return false;
    }
    do {
        g_autoptr(Json) document = json_object_new_object();
        g_autoptr(Kineto) trace = kineto_new();
        const bool is_list = json_stream_peek(stream) == '[';
        if (!read_members(stream, document, trace, error)) {
            const bool is_started =
                is_list || json_get(document, "benchmarks") || json_get(document, "traceEvents");
            *format = is_started ? "JSON" : *format;
            return false;
        }
        const JsonFormat *found = find_json_format(document);
        if (is_ours(document, is_list) && !asv_has_begun(importer)) {
            const bool is_export = json_get(document, "warptrend_export") != NULL;
            *format = is_export ? EXPORT_FORMAT : "run documents";
            return (is_export ? own_lines_read_export : own_lines_read_runs)(importer, stream,
                                                                             document, error);
        }
        if (json_flag(document, "traceEvents")) {
            *format = "PyTorch profiler trace";
            kineto_finish(trace, importer, document);
        } else if (found) {
            *format = found->name;
            if (!found->read(importer, document, error)) {
                return false;
            }
        } else if (is_list && json_length(json_get(document, "results")) > 0) {
            return fail(error, ERROR_INPUT, UNKNOWN_JSON);
        }
        if (asv_has_begun(importer)) {
            json_stream_keep_nan(stream);
        }
        /* A script may run several programs into one file. */
    } while (json_stream_find_start(stream));
    return json_stream_check(stream, error) && *format;
}

static const CsvFormat *find_csv_format(const CsvTable *table)
{
    for (size_t i = 0; i < G_N_ELEMENTS(csv_formats); i++) {
        if (csv_formats[i]->recognises(table)) {
            return csv_formats[i];
        }
    }
    return NULL;
}

static bool is_tool_header(const CsvTable *table)
{
    return find_csv_format(table) != NULL;
}

/* A tool's table is one run, and so the dates or commits that a person has added would be lost. */
static bool check_one_run(const ImportSource *source, int column, GError **error)
{
    g_autoptr(CsvTable) table = source_open_table(source, is_tool_header, error);
    g_autofree char *first = NULL;
    while (table && csv_table_next_row(table, NULL)) {
        const char *heading = csv_table_heading(table, column);
        const char *cell = csv_table_cell(table, column);
        if (!*cell || strcmp(cell, heading) == 0 ||
            table_options_ignore(csv_table_options(table), heading)) {
            continue;
        }
        if (!first) {
            first = g_strdup(cell);
        } else if (strcmp(first, cell) != 0) {
            return csv_table_fail(
                table, error,
                "the column %s changes, but a tool's table is read as one run. Import each run by itself, give --columns value=HEADING to read it as your own table, or give --ignore %s",
                heading, heading);
        }
    }
    return table != NULL;
}

static bool read_tool_csv(Importer *importer, const char **format, GError **error)
{
    g_autoptr(CsvTable) table = source_open_table(importer->source, is_tool_header, error);
    if (!table || csv_table_options(table)->headings[COLUMN_VALUE]) {
        return false;
    }
    const CsvFormat *found = find_csv_format(table);
    *format = found->name;
    const int added = csv_table_column(table, "commit|sha|revision|date|datetime|run date");
    return (added < 0 || check_one_run(importer->source, added, error)) &&
           found->read(importer, table, error);
}

static bool starts_like_json(const Importer *importer)
{
    char start[64] = "";
    g_autoptr(GInputStream) input = source_open(importer->source, NULL);
    return input && g_input_stream_read_all(input, start, sizeof start - 1, NULL, NULL, NULL) &&
           g_regex_match_simple("^\\s*(\\{|\\[\\s*([{\\[\"\\]]|[-\\d.]+\\s*,)|window\\.BENCHMARK)",
                                start + bom_length(start, sizeof start), G_REGEX_RAW, 0);
}

static bool read_any(Importer *importer, const char **format, GError **error)
{
    const bool is_json = starts_like_json(importer);
    g_autoptr(GError) first_failure = NULL;
    for (int attempt = 0; attempt < 3; attempt++) {
        g_autoptr(GError) failure = NULL;
        bool is_read = false;
        if (attempt == 2) {
            is_read =
                !importer->options->skips_plain_csv && plain_csv_read(importer, format, &failure);
        } else if (is_json == (attempt == 0)) {
            is_read = read_json(importer, format, &failure);
        } else {
            is_read = read_tool_csv(importer, format, &failure);
        }
        if (*format && !is_read) {
            const bool is_unreadable = failure->domain == G_IO_ERROR;
            return fail(error, is_unreadable ? ERROR_INPUT : error_code(failure), "%s",
                        failure->message);
        }
        if (is_read) {
            return true;
        }
        first_failure = attempt == 0 ? g_steal_pointer(&failure) : first_failure;
    }
    if (first_failure) {
        return fail(error, ERROR_NOT_FOUND, "%s", first_failure->message);
    }
    return fail(error, ERROR_NOT_FOUND, "%s",
                is_json ? UNKNOWN_JSON
                        : "it is in none of the formats that warptrend reads; a plain CSV file "
                          "needs the columns benchmark, value and unit");
}

Json *import_read(const ImportSource *source, const ImportOptions *options, GError **error)
{
    g_auto(Importer) importer;
    importer_init(&importer, source, options);
    const char *format = NULL;
    if (!read_any(&importer, &format, error) || !importer_finish_run(&importer, error)) {
        return NULL;
    }
    Json *summary = json_object_new_object();
    json_set_text(summary, "format", format);
    json_set_int(summary, "timings", importer.timings);
    json_set(summary, "notes", json_object_get(importer.notes));
    json_set(summary, "left_out", json_object_get(importer.left_out));
    if (importer.timings == 0 && importer.is_export) {
        json_set_text(summary, "format", EXPORT_FORMAT);
    } else if (importer.timings == 0) {
        json_set_text(summary, "hint", importer.hint);
    }
    return summary;
}

bool import_check_timings(const Json *summary, GError **error)
{
    if (json_int(summary, "timings") > 0 || json_text_is(summary, "format", EXPORT_FORMAT)) {
        return true;
    }
    g_autoptr(GString) causes = g_string_new(NULL);
    json_object_object_foreach (json_get(summary, "left_out"), cause, count) {
        if (json_object_get_int64(count) > 0) {
            g_string_append_printf(causes, "%s%s %s", causes->len ? ", " : "of its rows, ",
                                   json_print(count), cause);
        }
    }
    return fail(error, ERROR_INPUT, "it is %s, but holds no timing: %s",
                json_text(summary, "format"),
                causes->len ? causes->str : json_text_or(summary, "hint", "it has no rows"));
}
