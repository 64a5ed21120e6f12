/* A table with named columns, long or wide, such as `warptrend export` or Triton writes. */
#include "formats/importer.h"

#include "base/times.h"
#include "formats/date_column.h"
#include "formats/plain_table.h"

typedef struct {
    Importer *importer;
    PlainTable *table;
    TableNeeds needs;
} Reader;

static GArray *read_samples(const PlainTable *table, const char *text, double scale, GError **error)
{
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(double));
    for (char *end = NULL; *text; text = end) {
        const double sample = g_ascii_strtod(text, &end) * scale;
        if (end == text) {
            csv_table_fail(table->csv, error, "samples are numbers with spaces between them");
            return NULL;
        }
        g_array_append_val(samples, sample);
    }
    return g_steal_pointer(&samples);
}

/* Beside a value, a single number is their count, even if it is written 1 000. */
static bool lists_samples(const PlainTable *table, const char *text)
{
    const int *columns = table->layout.columns;
    if (!text || !strchr(text, ' ') || table->layout.is_wide) {
        return false;
    }
    return columns[COLUMN_SAMPLES] == columns[COLUMN_VALUE] || !is_one_of("\\d\\d? \\d{3}", text);
}

static bool add_readings(const Reader *reader, const ValueColumn *column, Names *names,
                         double scale, GError **error)
{
    const char *text = plain_table_text(reader->table, COLUMN_SAMPLES);
    if (lists_samples(reader->table, text)) {
        g_autoptr(GArray) samples = read_samples(reader->table, text, scale, error);
        names->is_repetition = true;
        for (guint i = 0; samples && i < samples->len; i++) {
            importer_add(reader->importer, names, g_array_index(samples, double, i));
        }
        return samples != NULL;
    }
    double value;
    names->statistic = plain_table_text(reader->table, COLUMN_STATISTIC);
    if (!plain_table_value(reader->table, column, &value, error)) {
        return false;
    }
    importer_add(reader->importer, names, value * scale);
    return true;
}

static bool add_exported(const Reader *reader, const ValueColumn *column, Names *names,
                         Status status, double scale, GError **error)
{
    const PlainTable *table = reader->table;
    const char *text = plain_table_text(table, COLUMN_SAMPLES);
    g_autoptr(GArray) readings = read_samples(table, text ? text : "", scale, error);
    double value = NAN;
    if (!readings || (!text && !plain_table_value(table, column, &value, error))) {
        return false;
    }
    value *= scale;
    names->statistic = plain_table_text(table, COLUMN_STATISTIC);
    /* The oldest exports may hold "0 sec", and a person may have emptied a cell. */
    const double first = text ? g_array_index(readings, double, 0) : value;
    if (status == STATUS_OK && (!isfinite(first) || (first <= 0 && !names->unit))) {
        importer_add(reader->importer, names, first);
        return true;
    }
    g_array_append_vals(readings, &value, isfinite(value) ? 1 : 0);
    importer_add_stored(reader->importer, names, status, plain_table_text(table, COLUMN_REASON),
                        readings, text != NULL);
    return true;
}

static bool read_value(const Reader *reader, const ValueColumn *column, Names names, Status status,
                       GError **error)
{
    const PlainTable *table = reader->table;
    const char *heading = csv_table_heading(table->csv, column->column);
    const char *own_unit = plain_table_unit(table, column);
    const char *unit = own_unit ? own_unit : reader->needs.unit;
    if (!unit || strcmp(unit, UNIT_PLACEHOLDER) == 0) {
        return csv_table_fail(table->csv, error,
                              "%s has no unit; give it, such as --unit ms or --unit TFLOPS",
                              heading);
    }
    const bool is_named =
        table->layout.is_wide || csv_table_options(table->csv)->headings[COLUMN_VALUE];
    if (is_named && !names.better && !is_known_unit(unit)) {
        return fail(error, ERROR_INPUT,
                    "the unit %.60s does not say which way is better; give --better higher or "
                    "--better lower",
                    unit);
    }
    const double scale = time_unit_scale(unit);
    names.unit = scale ? NULL : unit;
    names.variant = column->variant ? column->variant : names.variant;
    if (table->is_export) {
        return add_exported(reader, column, &names, status, scale ? scale : 1, error);
    }
    if (status == STATUS_OK) {
        return add_readings(reader, column, &names, scale ? scale : 1, error);
    }
    importer_add_failure(reader->importer, &names, status, plain_table_text(table, COLUMN_REASON));
    return true;
}

static bool read_arithmetic(const PlainTable *table, Arithmetic *kind, GError **error)
{
    const char *text = plain_table_text(table, COLUMN_ARITHMETIC);
    g_autofree char *name = text ? g_ascii_strdown(text, -1) : NULL;
    *kind = arithmetic_from_name(name);
    if (!text || *kind != ARITHMETIC_UNSTATED) {
        return true;
    }
    /* A param that only has that heading may hold anything. */
    const bool is_param = table->layout.uses[table->layout.columns[COLUMN_ARITHMETIC]] == USE_PARAM;
    return (is_param && !csv_table_options(table->csv)->headings[COLUMN_ARITHMETIC]) ||
           csv_table_fail(table->csv, error,
                          "the arithmetic \"%.60s\" is not one of: " ARITHMETIC_NAMES, text);
}

static bool read_row(const Reader *reader, GError **error)
{
    const PlainTable *table = reader->table;
    const char *benchmark = plain_table_text(table, COLUMN_BENCHMARK);
    g_autoptr(Json) params = plain_table_params(table, error);
    Names names = {
        .benchmark = benchmark ? benchmark : reader->needs.benchmark,
        .variant = plain_table_text(table, COLUMN_VARIANT),
        .params = params,
        .device = plain_table_text(table, COLUMN_DEVICE),
        .metric = plain_table_text(table, COLUMN_METRIC),
        .method = plain_table_text(table, COLUMN_METHOD),
        .is_repetition = plain_table_text(table, COLUMN_REPETITION) != NULL,
    };
    Status status;
    if (!params || !plain_table_direction(table, &names.better, error) ||
        !plain_table_status(table, &status, error) ||
        !read_arithmetic(table, &names.arithmetic, error) ||
        !csv_table_number(table->csv, table->layout.columns[COLUMN_BYTES], &names.bytes, error) ||
        !csv_table_number(table->csv, table->layout.columns[COLUMN_FLOPS], &names.flops, error)) {
        return false;
    }
    if (!names.benchmark) {
        return csv_table_fail(table->csv, error,
                              "the row has no benchmark: fill that in, or give --benchmark");
    }
    EACH (const ValueColumn, column, table->values) {
        if (!read_value(reader, column, names, status, error)) {
            return false;
        }
    }
    return true;
}

/* All of them first: a later row may settle what the first ones mean. */
static bool read_dates(PlainTable *table, DateColumn *dates, const GArray **times, GError **error)
{
    const int column = table->layout.columns[COLUMN_DATE];
    g_autoptr(GError) failure = NULL;
    dates->is_calendar = true;
    dates->clock = csv_table_column(table->csv, "time");
    while (plain_table_next_row(table, &failure) &&
           date_column_add(dates, table->csv, column, &failure)) {
    }
    *times = propagate_if_set(error, &failure) ? date_column_finish(dates, error) : NULL;
    return *times && plain_table_rewind(table, error);
}

/* Neighbouring rows that agree on all of these are one run. */
static bool enter_run(const Reader *reader, const int64_t *time, GError **error)
{
    const PlainTable *table = reader->table;
    g_autoptr(Json) run = json_object_new_object();
    for (ColumnKind kind = COLUMN_COMMIT; kind < COLUMN_KINDS; kind++) {
        if (plain_table_text(table, kind)) {
            json_set_text(run, column_names[kind].name, plain_table_text(table, kind));
        }
    }
    const char *committed = json_text_or(run, "commit_time", "");
    int64_t commit_time;
    if (!committed[strspn(committed, "0123456789.")] &&
        date_from_cell(committed, DAY_FIRST, &commit_time)) {
        json_set(run, "commit_time", time_to_json(commit_time));
    }
    json_set(run, "time", time ? time_to_json(*time) : NULL);
    if (json_object_equal(run, reader->importer->run)) {
        return true;
    }
    /* In an export, an apostrophe marks one that was given so. */
    const char *commit = csv_table_cell(table->csv, table->layout.columns[COLUMN_COMMIT]);
    if (strstr(commit, "E+") && !(table->is_export && *commit == '\'')) {
        return csv_table_fail(table->csv, error,
                              "a spreadsheet has taken the commit %s for a number; format that "
                              "column as text",
                              commit);
    }
    const bool is_finished = importer_finish_run(reader->importer, error);
    json_merge(reader->importer->run, run);
    return is_finished;
}

static bool read_rows(const Reader *reader, GError **error)
{
    PlainTable *table = reader->table;
    g_auto(DateColumn) dates = date_column_new(csv_table_options(table->csv)->date_order);
    const GArray *times = NULL;
    if (table->layout.columns[COLUMN_DATE] >= 0 && !read_dates(table, &dates, &times, error)) {
        return false;
    }
    g_autoptr(GError) failure = NULL;
    for (guint row = 0; !failure && plain_table_next_row(table, &failure); row++) {
        const int64_t *time =
            times && row < times->len ? &g_array_index(times, int64_t, row) : NULL;
        if (enter_run(reader, time, &failure)) {
            read_row(reader, &failure);
        }
    }
    return propagate_if_set(error, &failure);
}

bool plain_csv_read(Importer *importer, const char **format, GError **error)
{
    const Json *given = importer->options->given;
    const TableNeeds needs = {.benchmark = json_text(given, "benchmark"),
                              .unit = json_text(given, "unit")};
    g_autoptr(PlainTable) table = plain_table_find(importer->source, &needs, error);
    if (!table) {
        return false;
    }
    *format = "plain CSV";
    if (!plain_table_start(table, &needs, importer->notes, error)) {
        return false;
    }
    Reader reader = {importer, table, needs};
    if (table->layout.is_wide) {
        *format = "wide CSV";
    }
    /* Triton names the file after the plot. */
    if (table->layout.is_wide && !needs.benchmark && table->layout.columns[COLUMN_BENCHMARK] < 0) {
        reader.needs.benchmark = csv_table_options(table->csv)->title;
        json_append_text(importer->notes,
                         "The benchmark is named after the file. --benchmark gives another name.");
    }
    importer->refuses_namesakes = true;
    importer->is_export = table->is_export;
    return read_rows(&reader, error);
}
