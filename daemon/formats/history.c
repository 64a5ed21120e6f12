#include "formats/history.h"

#include "analysis/changes.h"
#include "base/times.h"
#include "formats/date_column.h"
#include "formats/importer.h"

#define VALUE_NAMES "value|median|mean"

typedef struct {
    size_t index;
    int64_t time;
    int64_t position; /* the earliest time of its commit */
    const char *commit;
    double value;
} Row;

static bool is_header(const CsvTable *table)
{
    return find_unit_column(table, VALUE_NAMES) >= 0;
}

/* What the table says of its values. */
typedef struct {
    Unit unit; /* the first that is given; its name is NULL until then */
    Better better;
} Meaning;

/* In the table's first unit. */
static bool read_value(const CsvTable *table, int column, Meaning *meaning, double *value,
                       GError **error)
{
    Better better;
    if (!csv_table_number(table, column, value, error) ||
        !read_direction(table, csv_table_column(table, "higher_is_better"), &better, error)) {
        return false;
    }
    meaning->better = better == BETTER_UNSTATED ? meaning->better : better;
    const char *cell = csv_table_cell(table, csv_table_column(table, "unit|units"));
    g_autofree char *text = *cell ? g_strdup(cell) : heading_unit(csv_table_heading(table, column));
    if (!*text || isnan(*value)) {
        return true;
    }
    const Unit unit = unit_parse(text);
    if (!meaning->unit.name) {
        meaning->unit = (Unit){g_intern_string(unit.name), unit.scale, unit.quantity};
    }
    *value *= unit.scale / meaning->unit.scale;
    return strcmp(unit.name, meaning->unit.name) == 0 ||
           csv_table_fail(
               table, error,
               "%.60s is another kind of unit than those above it; give each series a file", text);
}

/* A column that is no calendar, such as one of build numbers, still gives the order. */
static bool add_date(DateColumn *calendar, DateColumn *order, const CsvTable *table, int column,
                     GError **error)
{
    if (!date_column_add(calendar, table, column, NULL)) {
        calendar->is_calendar = false;
    }
    return date_column_add(order, table, column, calendar->is_calendar ? NULL : error) ||
           calendar->is_calendar;
}

static bool read_rows(CsvTable *table, GArray *rows, GStringChunk *commits, Meaning *meaning,
                      GError **error)
{
    const int time = csv_table_column(table, "time|date|timestamp");
    const int commit = csv_table_column(table, "commit|sha|revision");
    const int value = find_unit_column(table, VALUE_NAMES);
    g_auto(DateColumn) order = date_column_new();
    g_auto(DateColumn) calendar = date_column_new();
    calendar.is_calendar = true;
    g_autoptr(GError) failure = NULL;
    while (!failure && csv_table_next_row(table, &failure)) {
        Row row = {rows->len,
                   .commit = g_string_chunk_insert_const(commits, csv_table_cell(table, commit))};
        if (rows->len == MAX_HISTORY_ROWS) {
            fail(&failure, ERROR_TOO_LARGE, "more than %d rows", MAX_HISTORY_ROWS);
        } else if (csv_table_is_cut_off(table)) {
            csv_table_fail(table, &failure, "the file ends in the middle of a row");
        } else if (*csv_table_cell(table, csv_table_column_count(table))) {
            csv_table_fail(table, &failure,
                           "more cells than headings; is a decimal comma unquoted?");
        } else if (read_value(table, value, meaning, &row.value, &failure) &&
                   (time < 0 || add_date(&calendar, &order, table, time, &failure))) {
            g_array_append_val(rows, row);
        }
    }
    const DateColumn *dates = calendar.is_calendar ? &calendar : &order;
    const GArray *times = failure ? NULL : date_column_finish(dates, &failure);
    for (guint i = 0; times && i < rows->len; i++) {
        g_array_index(rows, Row, i).time = time < 0 ? -1 : g_array_index(times, int64_t, i);
    }
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
    }
    return times != NULL;
}

static int compare_rows(const void *left, const void *right)
{
    const Row *a = left;
    const Row *b = right;
    if (a->position != b->position) {
        return a->position > b->position ? 1 : -1;
    }
    if (a->time != b->time) {
        return a->time > b->time ? 1 : -1;
    }
    return (a->index > b->index) - (a->index < b->index);
}

/* A commit that is run again later belongs where it was first run. */
static void sort_rows(GArray *rows)
{
    g_autoptr(GHashTable) earliest = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rows->len; i++) {
        Row *row = &g_array_index(rows, Row, i);
        const Row *known = g_hash_table_lookup(earliest, row->commit);
        if (!known || row->time < known->time) {
            g_hash_table_insert(earliest, (void *)row->commit, row);
        }
    }
    for (guint i = 0; i < rows->len; i++) {
        Row *row = &g_array_index(rows, Row, i);
        const Row *first = g_hash_table_lookup(earliest, row->commit);
        row->position = *row->commit ? first->time : row->time;
    }
    g_array_sort(rows, compare_rows);
}

static void describe(Json *item, const Change *change, const Row *row)
{
    json_set_int(item, "index", (int64_t)row->index);
    json_set_text(item, "commit", *row->commit ? row->commit : NULL);
    json_set(item, "time", row->time > EARLIEST_DATE ? time_to_json(row->time) : NULL);
    json_set_number(item, "ratio", change->ratio);
    json_set_number(item, "before", change->before);
    json_set_number(item, "after", change->after);
    json_set_number(item, "noise", change->noise);
    json_set_flag(item, "drift", change->is_drift);
    json_set_flag(item, "certain", change->is_certain);
}

static Json *find_changes(const GArray *rows, GError **error)
{
    g_autofree double *values = g_new(double, rows->len);
    g_autofree Origin *origins = g_new(Origin, rows->len);
    g_autofree size_t *firsts = g_new(size_t, rows->len);
    size_t usable = 0;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        values[i] = row->value;
        origins[i] = (Origin){row->commit, row->time};
        usable += isfinite(values[i]) != 0;
    }
    if (usable == 0) {
        return fail_null(error, ERROR_INPUT, "no row has a value");
    }
    const size_t count = changes_merge_repeats(values, origins, rows->len, firsts);
    size_t change_count = 0;
    g_autofree Change *changes = changes_find(values, count, &change_count);
    Json *report = json_object_new_object();
    json_set_int(report, "points", (int64_t)usable);
    Json *items = json_add_array(report, "changes");
    for (size_t i = 0; i < change_count; i++) {
        describe(json_append_object(items), &changes[i],
                 &g_array_index(rows, Row, firsts[changes[i].index]));
    }
    return report;
}

Json *history_find_changes(GInputStream *input, GError **error)
{
    g_autoptr(CsvTable) table = csv_table_new(input);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    g_autoptr(GStringChunk) commits = g_string_chunk_new(4096);
    g_autoptr(GError) failure = NULL;
    if (!csv_table_find_header(table, is_header, &failure)) {
        return fail_null(error, ERROR_INPUT, "%s",
                         failure ? failure->message : "no line is a header like time,commit,value");
    }
    Meaning meaning = {0};
    if (!read_rows(table, rows, commits, &meaning, error)) {
        return NULL;
    }
    sort_rows(rows);
    Json *report = find_changes(rows, error);
    if (report) {
        json_set_flag(report, "higher_is_better",
                      meaning.better == BETTER_UNSTATED ? meaning.unit.quantity == QUANTITY_RATE
                                                        : meaning.better == BETTER_HIGHER);
    }
    return report;
}
