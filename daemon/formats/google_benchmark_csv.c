/* Google Benchmark's CSV. It is turned into that tool's JSON, so that both give the same series. */
#include "formats/importer.h"

#include "model/run_document.h"

/* The oldest releases end their rows with the label. */
enum { FEWEST_CELLS = 7, MOST_ROWS = 2 * MAX_RESULTS, LONGEST_CONTEXT = 200 };

static bool recognises(const CsvTable *table)
{
    for (const char *const *name =
             WORDS("name", "iterations", "real_time", "cpu_time", "bytes_per_second");
         *name; name++) {
        if (csv_table_column(table, *name) < 0) {
            return false;
        }
    }
    return true;
}

static bool is_any_line(G_GNUC_UNUSED const CsvTable *table)
{
    return true;
}

/* With --benchmark_out, the date comes first, and "key: value" for each of the suite's own. */
static bool read_context(const Importer *importer, size_t header_line, Json *context,
                         GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(CsvTable) lines = source_open_table(importer->source, is_any_line, &failure);
    while (lines && csv_table_line(lines) < MIN(header_line, LONGEST_CONTEXT)) {
        const char *whole = csv_table_heading(lines, 0);
        g_autofree char *line = g_strndup(whole, strcspn(whole, ";\t"));
        g_auto(GStrv) sides = g_strsplit(line, ": ", 2);
        if (g_strv_length(sides) == 2) {
            json_set_text(context, sides[0], sides[1]);
        } else if (g_ascii_isdigit(*line) && strchr(line, ':')) {
            json_set_text(context, "date", line);
        }
        if (!csv_table_find_header(lines, is_any_line, &failure)) {
            break;
        }
    }
    return propagate_if_set(error, &failure);
}

static bool add_row(const CsvTable *table, Json *rows, GError **error)
{
    const char *name = csv_table_cell_under(table, "name");
    const char *failed = csv_table_cell_under(table, "error_occurred");
    const bool is_complexity = g_str_has_suffix(name, "_BigO") || g_str_has_suffix(name, "_RMS");
    if (is_complexity && !*csv_table_cell_under(table, "iterations")) {
        return true;
    }
    if (json_length(rows) == MOST_ROWS) {
        return fail(error, ERROR_TOO_LARGE, "more than %d rows", MOST_ROWS);
    }
    Json *row = json_append_object(rows);
    json_set_text(row, "name", name);
    /* A benchmark that skips itself without an error has "false" there, and no time. */
    if (*failed && !*csv_table_cell_under(table, "real_time")) {
        const bool is_error = g_ascii_strcasecmp(failed, "false") != 0;
        json_set_flag(row, is_error ? "error_occurred" : "skipped", true);
        json_set_text(row, is_error ? "error_message" : "skip_message",
                      csv_table_cell_under(table, "error_message"));
        return true;
    }
    const char *unit =
        csv_table_column(table, "time_unit") < 0 ? "ns" : csv_table_cell_under(table, "time_unit");
    double time;
    if (!time_unit_scale(unit)) {
        return csv_table_fail(table, error, "time_unit \"%.40s\" is not a unit of time", unit);
    }
    if (!csv_table_number(table, csv_table_column(table, "real_time"), &time, error)) {
        return false;
    }
    json_set_text(row, "time_unit", unit);
    json_set_number(row, "real_time", time);
    return true;
}

/* The CSV does not mark repetitions, but only they are followed by a mean. Any other row that
 * repeats a name is of another family. */
static void mark_repetitions(const Json *rows)
{
    const char *next = "";
    bool next_is_repetition = false;
    int64_t family = 0;
    g_autoptr(GRegex) aggregate = g_regex_new("_(mean|median|stddev|cv)$", G_REGEX_RAW, 0, NULL);
    for (size_t i = json_length(rows); i-- > 0;) {
        Json *row = json_at(rows, i);
        const char *name = json_text(row, "name");
        const bool is_averaged =
            g_str_has_prefix(next, name) && strcmp(next + strlen(name), "_mean") == 0;
        const bool is_repetition = is_averaged || (next_is_repetition && strcmp(next, name) == 0);
        const bool is_continued = is_repetition || (g_regex_match(aggregate, next, 0, NULL) &&
                                                    !g_str_has_suffix(next, "_mean"));
        family += !is_continued && !(strcmp(next, name) == 0 && !json_get(row, "time_unit"));
        json_set_int(row, "family_index", family);
        json_set_int(row, "repetition_index", is_repetition);
        next = name;
        next_is_repetition = is_repetition;
    }
}

static bool read_table(Importer *importer, CsvTable *table, GError **error)
{
    g_autoptr(Json) document = json_object_new_object();
    g_autoptr(GError) failure = NULL;
    read_context(importer, csv_table_line(table), json_add_object(document, "context"), &failure);
    for (bool has_header = true; has_header && !failure;) {
        Json *rows = json_add_array(document, "benchmarks");
        has_header = false;
        while (!failure && !has_header && csv_table_next_row(table, &failure)) {
            has_header = csv_table_adopt_header(table, recognises);
            if (!has_header && csv_table_cell_count(table) >= FEWEST_CELLS) {
                add_row(table, rows, &failure);
            } else if (!has_header) {
                check_row_is_whole(table, &failure); /* else it is the program's own line */
            }
        }
        if (!failure) {
            mark_repetitions(rows);
            google_benchmark_format.read(importer, document, &failure);
        }
    }
    return propagate_if_set(error, &failure);
}

const CsvFormat google_benchmark_csv_format = {"Google Benchmark CSV", recognises, read_table};
