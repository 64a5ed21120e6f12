/* A table with named columns, such as `warptrend export` writes. Other columns are params. */
#include "formats/importer.h"

#include "base/times.h"
#include "formats/date_column.h"

#define VALUES "value|median|mean|duration|elapsed|latency|runtime"
#define NAMES "benchmark|name|kernel|test"

static const char *const run_columns[] = {
    "commit|sha|revision", "branch", "project", "purpose", "commit_time", "order_time", "run",
};

enum {
    BENCHMARK,
    VARIANT,
    DEVICE,
    METRIC,
    METHOD,
    UNIT,
    STATUS,
    REASON,
    PARAMS,
    SAMPLES,
    DIRECTION,
    BYTES,
    FLOPS,
    STATISTIC,
    VALUE,
    TIME,
    COLUMNS
};

static const char *const result_columns[] = {
    NAMES,    "variant", "device|gpu", "metric",           "method", "unit|units", "status",
    "reason", "params",  "samples",    "higher_is_better", "bytes",  "flops",      "statistic",
};

/* Figures about the value, which would make every row a series of its own. */
#define NO_PARAMS                                                                                  \
    "^(low|high|min|max|std_?dev|stdev|std|error|iterations?|count|rep|repetition|sample|round|"   \
    "trial|result|series|excluded|notes?|comments?|" VALUES ")([ _]?[(\\[_].*)?$|^$"

typedef struct {
    const CsvTable *table;
    int columns[COLUMNS];
    GArray *param_columns;
    bool is_export;
} Layout;

/* "time" is the date beside another value, and otherwise the value. */
static int value_column(const CsvTable *table)
{
    const int value = find_unit_column(table, VALUES);
    const int time = find_unit_column(table, "time");
    return value >= 0 ? value : time >= 0 ? time : csv_table_column(table, "samples");
}

static bool recognises(const CsvTable *table)
{
    return value_column(table) >= 0 &&
           csv_table_column(table, NAMES "|commit|date|timestamp|time|unit") >= 0 &&
           csv_table_column_count(table) > 1;
}

static Layout find_layout(const CsvTable *table)
{
    Layout layout = {table,
                     {0},
                     g_array_new(false, false, sizeof(int)),
                     csv_table_column(table, "order_time") >= 0};
    g_autofree bool *is_used = g_new0(bool, (gsize)csv_table_column_count(table) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(result_columns); i++) {
        layout.columns[i] = csv_table_column(table, result_columns[i]);
    }
    layout.columns[VALUE] = value_column(table);
    layout.columns[TIME] = csv_table_column(table, "date|timestamp|datetime|time");
    layout.columns[TIME] =
        layout.columns[TIME] == layout.columns[VALUE] ? -1 : layout.columns[TIME];
    for (size_t i = 0; i < COLUMNS; i++) {
        is_used[layout.columns[i] + 1] = true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(run_columns); i++) {
        is_used[csv_table_column(table, run_columns[i]) + 1] = true;
    }
    for (int i = 0; i < csv_table_column_count(table); i++) {
        const bool is_figure =
            g_regex_match_simple(NO_PARAMS, csv_table_heading(table, i), G_REGEX_CASELESS, 0);
        g_array_append_vals(layout.param_columns, &i, !is_used[i + 1] && !is_figure);
    }
    return layout;
}

/* An export puts an apostrophe before what a spreadsheet would run. */
static const char *text_at(const Layout *layout, int column)
{
    const char *text = csv_table_cell(layout->table, column);
    return text + (layout->is_export && *text == '\'');
}

static const char *text_of(const Layout *layout, int which)
{
    const char *text = text_at(layout, layout->columns[which]);
    return *text ? text : NULL;
}

static Json *read_params(const Layout *layout, GError **error)
{
    const char *text = text_of(layout, PARAMS);
    const bool is_json = text && *text == '{';
    Json *params = is_json ? json_parse_object(text, strlen(text), NULL) : json_object_new_object();
    if (!params) {
        csv_table_fail(layout->table, error, "params is not a JSON object");
        return NULL;
    }
    g_auto(GStrv) pairs = g_strsplit_set(text && !is_json ? text : "", " ,;", -1);
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) sides = g_strsplit(*pair, "=", 2);
        if (sides[0]) {
            params_set(params, sides[0], sides[1] ? sides[1] : "");
        }
    }
    for (guint i = 0; i < layout->param_columns->len; i++) {
        const int column = g_array_index(layout->param_columns, int, i);
        if (*text_at(layout, column)) {
            params_set(params, csv_table_heading(layout->table, column), text_at(layout, column));
        }
    }
    return params;
}

static bool add_readings(Importer *importer, const Layout *layout, Names *names, double scale,
                         GError **error)
{
    const char *samples = text_of(layout, SAMPLES);
    /* Beside a value, a single number there is their count. */
    if (samples && (layout->is_export || strchr(samples, ' '))) {
        for (char *end = NULL; *samples; samples = end) {
            const double sample = g_ascii_strtod(samples, &end);
            if (end == samples) {
                return csv_table_fail(layout->table, error,
                                      "samples are numbers with spaces between them");
            }
            importer_add(importer, names, sample * scale);
        }
        return true;
    }
    double value;
    names->statistic = text_of(layout, STATISTIC);
    if (!csv_table_number(layout->table, layout->columns[VALUE], &value, error)) {
        return false;
    }
    importer_add(importer, names, value * scale);
    return true;
}

static bool read_result(Importer *importer, const Layout *layout, GError **error)
{
    const Json *given = importer->options->given;
    const char *unit = text_of(layout, UNIT) ? text_of(layout, UNIT) : json_text(given, "unit");
    const double scale =
        unit ? time_unit_scale(unit)
             : heading_scale(csv_table_heading(layout->table, layout->columns[VALUE]));
    const char *direction = text_of(layout, DIRECTION);
    g_autoptr(Json) params = read_params(layout, error);
    Names names = {
        .benchmark =
            text_of(layout, BENCHMARK) ? text_of(layout, BENCHMARK) : json_text(given, "benchmark"),
        .variant = text_of(layout, VARIANT),
        .params = params,
        .device = text_of(layout, DEVICE),
        .metric = text_of(layout, METRIC),
        .method = text_of(layout, METHOD),
        .unit = scale ? NULL : unit,
        .higher_is_better =
            direction ? strchr("tTyY1", *direction) != NULL : unit && unit_is_rate(unit),
    };
    if (!params || !csv_table_number(layout->table, layout->columns[BYTES], &names.bytes, error) ||
        !csv_table_number(layout->table, layout->columns[FLOPS], &names.flops, error)) {
        return false;
    }
    if (!names.benchmark || (!unit && !scale)) {
        const char *what = names.benchmark ? "unit" : "benchmark";
        return csv_table_fail(layout->table, error,
                              "the row has no %s: add that column, or give --%s", what, what);
    }
    g_autofree char *status =
        g_ascii_strdown(text_of(layout, STATUS) ? text_of(layout, STATUS) : "ok", -1);
    if (g_regex_match_simple("^(ok|pass(ed)?|success)$", status, 0, 0)) {
        return add_readings(importer, layout, &names, scale ? scale : 1, error);
    }
    const bool is_ours =
        g_regex_match_simple("^(wrong|timeout|build-failed|disturbed|skipped)$", status, 0, 0);
    importer_add_failure(importer, &names, is_ours ? status : "crashed", text_of(layout, REASON));
    return true;
}

static bool read_dates(const Importer *importer, int column, DateColumn *dates, GError **error)
{
    g_autoptr(GInputStream) input = importer_open(importer, error);
    g_autoptr(CsvTable) table = input ? csv_table_new(input) : NULL;
    g_autoptr(GError) failure = NULL;
    if (!table || !csv_table_find_header(table, recognises, error)) {
        return false;
    }
    while (csv_table_next_row(table, &failure) && check_row_is_whole(table, &failure) &&
           date_column_add(dates, table, column, &failure)) {
    }
    return propagate_if_set(error, &failure);
}

/* Neighbouring rows that agree on all of these are one run. */
static bool enter_run(Importer *importer, const Layout *layout, const int64_t *time, GError **error)
{
    g_autoptr(Json) run = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(run_columns); i++) {
        g_autofree char *key = g_strndup(run_columns[i], strcspn(run_columns[i], "|"));
        const char *text = text_at(layout, csv_table_column(layout->table, run_columns[i]));
        if (*text) {
            json_set_text(run, key, text);
        }
    }
    json_set(run, "time", time ? time_to_json(*time) : NULL);
    if (json_object_equal(run, importer->run)) {
        return true;
    }
    const bool is_finished = importer_finish_run(importer, error);
    json_merge(importer->run, run);
    return is_finished;
}

static bool read_table(Importer *importer, CsvTable *table, GError **error)
{
    const Layout layout = find_layout(table);
    G_GNUC_UNUSED g_autoptr(GArray) owned = layout.param_columns;
    g_auto(DateColumn) dates = date_column_new();
    const GArray *times = NULL;
    if (layout.columns[TIME] >= 0 && (!read_dates(importer, layout.columns[TIME], &dates, error) ||
                                      !(times = date_column_finish(&dates, error)))) {
        return false;
    }
    g_autoptr(GError) failure = NULL;
    for (guint row = 0; !failure && csv_table_next_row(table, &failure); row++) {
        const int64_t *time =
            times && row < times->len ? &g_array_index(times, int64_t, row) : NULL;
        if (*csv_table_cell(table, csv_table_column_count(table))) {
            csv_table_fail(table, &failure,
                           "more cells than headings; is a comma in a number unquoted?");
        } else if (check_row_is_whole(table, &failure) &&
                   enter_run(importer, &layout, time, &failure)) {
            read_result(importer, &layout, &failure);
        }
    }
    return propagate_if_set(error, &failure);
}

const CsvFormat plain_csv_format = {"plain CSV", recognises, read_table};
