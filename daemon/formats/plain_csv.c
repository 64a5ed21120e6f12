/* A table with named columns, such as `warptrend export` writes. Other columns are params. */
#include "formats/importer.h"

#include "base/times.h"
#include "formats/date_column.h"
#include "formats/param_columns.h"

#define DATES "date|timestamp|datetime|date/time|run date|run_date|time"
#define NAMES "benchmark|name|kernel|test"

static const char *const run_columns[] = {
    "commit|sha|revision|commit id|commit_id|commit hash|commit_hash|git_commit|git_sha|git sha",
    "branch",
    "project",
    "purpose",
    "commit_time",
    "order_time",
    "run",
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
    REPETITION,
    VALUE,
    TIME,
    COLUMNS
};

static const char *const result_columns[] = {
    NAMES,     "variant",          "device|gpu",
    "metric",  "method",           "unit|units",
    "status",  "reason",           "params",
    "samples", "higher_is_better", "bytes",
    "flops",   "statistic",        "rep|repetition|sample|round|trial|iteration",
};

typedef struct {
    const CsvTable *table;
    int columns[COLUMNS];
    ParamColumns params;
    bool is_export;
    int run; /* the number of the one at hand */
} Layout;

/* "time" is the date beside another value, and otherwise the value. */
static int value_column(const CsvTable *table)
{
    const int value = find_unit_column(table, VALUE_HEADINGS);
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
    Layout layout = {.table = table, .is_export = csv_table_column(table, "order_time") >= 0};
    g_autofree bool *is_used = g_new0(bool, (gsize)csv_table_column_count(table) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(result_columns); i++) {
        layout.columns[i] = csv_table_column(table, result_columns[i]);
    }
    layout.columns[VALUE] = value_column(table);
    layout.columns[TIME] = csv_table_column(table, DATES);
    layout.columns[TIME] =
        layout.columns[TIME] == layout.columns[VALUE] ? -1 : layout.columns[TIME];
    for (size_t i = 0; i < COLUMNS; i++) {
        is_used[layout.columns[i] + 1] = true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(run_columns); i++) {
        is_used[csv_table_column(table, run_columns[i]) + 1] = true;
    }
    layout.params = param_columns_new(table, is_used + 1);
    layout.params.decimal_mark = csv_table_decimal_mark(table, layout.columns[VALUE]);
    layout.params.has_dates = layout.columns[TIME] >= 0;
    return layout;
}

/* An export puts an apostrophe before what a spreadsheet would run. */
static bool is_marked_as_text(const Layout *layout, int column)
{
    return layout->is_export && *csv_table_cell(layout->table, column) == '\'';
}

static const char *text_at(const Layout *layout, int column)
{
    return csv_table_cell(layout->table, column) + is_marked_as_text(layout, column);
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
    return params;
}

static GArray *read_samples(const Layout *layout, const char *text, double scale, GError **error)
{
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(double));
    for (char *end = NULL; *text; text = end) {
        const double sample = g_ascii_strtod(text, &end) * scale;
        if (end == text) {
            csv_table_fail(layout->table, error, "samples are numbers with spaces between them");
            return NULL;
        }
        g_array_append_val(samples, sample);
    }
    return g_steal_pointer(&samples);
}

static bool add_readings(Importer *importer, const Layout *layout, Names *names, double scale,
                         GError **error)
{
    const char *text = text_of(layout, SAMPLES);
    /* Beside a value, a single number there is their count. */
    if (text && strchr(text, ' ')) {
        g_autoptr(GArray) samples = read_samples(layout, text, scale, error);
        names->is_repetition = true;
        for (guint i = 0; samples && i < samples->len; i++) {
            importer_add(importer, names, g_array_index(samples, double, i));
        }
        return samples != NULL;
    }
    double value;
    names->statistic = text_of(layout, STATISTIC);
    if (!csv_table_number(layout->table, layout->columns[VALUE], &value, error)) {
        return false;
    }
    importer_add(importer, names, value * scale);
    return true;
}

static bool add_exported(Importer *importer, const Layout *layout, Names *names, Status status,
                         double scale, GError **error)
{
    const char *text = text_of(layout, SAMPLES);
    g_autoptr(GArray) readings = read_samples(layout, text ? text : "", scale, error);
    double value = NAN;
    if (!readings ||
        (!text && !csv_table_number(layout->table, layout->columns[VALUE], &value, error))) {
        return false;
    }
    value *= scale;
    names->statistic = text_of(layout, STATISTIC);
    /* The oldest exports may hold "0 sec", and a person may have emptied a cell. */
    const double first = text ? g_array_index(readings, double, 0) : value;
    if (status == STATUS_OK && (!isfinite(first) || (first <= 0 && !names->unit))) {
        importer_add(importer, names, first);
        return true;
    }
    g_array_append_vals(readings, &value, isfinite(value) ? 1 : 0);
    importer_add_stored(importer, names, status, text_of(layout, REASON), readings, text != NULL);
    return true;
}

/* A word that nobody knows is a failure only if the row has no value. */
static bool read_status(const Layout *layout, Status *status, GError **error)
{
    const char *text = text_of(layout, STATUS);
    if (!text || is_one_of("ok|pass(ed)?|success(ful)?|succeeded|done|completed?|finished", text)) {
        *status = STATUS_OK;
        return true;
    }
    g_autofree char *name = g_ascii_strdown(text, -1);
    *status = status_from_name(name);
    return *status != STATUS_CRASHED || !text_of(layout, VALUE) ||
           is_one_of(".*(fail|err|crash|abort|kill|cancel|time.?.?out|skip|oom|invalid).*", text) ||
           csv_table_fail(layout->table, error, "status \"%.60s\" is not ok, failed or skipped",
                          text);
}

/* Of its column, else of the value's heading, else the one that was given. */
static char *read_unit(const Layout *layout, const Json *given)
{
    if (text_of(layout, UNIT)) {
        return g_strdup(text_of(layout, UNIT));
    }
    g_autofree char *unit = heading_unit(csv_table_heading(layout->table, layout->columns[VALUE]));
    const Unit known = unit_parse(unit);
    return known.quantity != QUANTITY_OTHER ? g_steal_pointer(&unit)
                                            : g_strdup(json_text(given, "unit"));
}

static bool read_result(Importer *importer, Layout *layout, GError **error)
{
    const Json *given = importer->options->given;
    g_autofree char *unit = read_unit(layout, given);
    const double scale = time_unit_scale(unit);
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
        .is_repetition = text_of(layout, REPETITION) != NULL,
    };
    Status status;
    if (!params || !param_columns_read(&layout->params, &names, layout->run, error) ||
        !read_direction(layout->table, layout->columns[DIRECTION], &names.better, error) ||
        !read_status(layout, &status, error) ||
        !csv_table_number(layout->table, layout->columns[BYTES], &names.bytes, error) ||
        !csv_table_number(layout->table, layout->columns[FLOPS], &names.flops, error)) {
        return false;
    }
    if (!names.benchmark || !unit) {
        const char *what = names.benchmark ? "unit" : "benchmark";
        return csv_table_fail(layout->table, error,
                              "the row has no %s: add that column, or give --%s", what, what);
    }
    if (layout->is_export) {
        return add_exported(importer, layout, &names, status, scale ? scale : 1, error);
    }
    if (status == STATUS_OK) {
        return add_readings(importer, layout, &names, scale ? scale : 1, error);
    }
    importer_add_failure(importer, &names, status, text_of(layout, REASON));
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
static bool enter_run(Importer *importer, Layout *layout, const int64_t *time, GError **error)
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
    const char *commit = json_text_or(run, "commit", "");
    const bool was_given_so = is_marked_as_text(layout, csv_table_column(layout->table, "commit"));
    if (strstr(commit, "E+") && !was_given_so) {
        return csv_table_fail(layout->table, error,
                              "a spreadsheet has taken the commit %s for a number; format that "
                              "column as text",
                              commit);
    }
    layout->run++;
    const bool is_finished = importer_finish_run(importer, error);
    json_merge(importer->run, run);
    return is_finished;
}

static bool check_headings(const CsvTable *table, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < csv_table_column_count(table); i++) {
        const char *heading = csv_table_heading(table, i);
        if (*heading && !g_hash_table_add(seen, (void *)heading)) {
            return csv_table_fail(table, error, "two columns are named %.60s", heading);
        }
    }
    return true;
}

static bool read_table(Importer *importer, CsvTable *table, GError **error)
{
    if (!check_headings(table, error)) {
        return false;
    }
    Layout layout = find_layout(table);
    G_GNUC_UNUSED g_auto(ParamColumns) owned = layout.params;
    importer->refuses_namesakes = true;
    if (layout.is_export) {
        csv_table_keep_line_ends(table);
        importer->is_export = true;
    }
    g_auto(DateColumn) dates = date_column_new();
    dates.is_calendar = !layout.is_export;
    dates.clock = csv_table_column(table, "time");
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
