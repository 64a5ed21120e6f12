#include "formats/history.h"

#include "analysis/changes.h"
#include "base/times.h"
#include "base/wording.h"
#include "formats/date_column.h"
#include "formats/importer.h"
#include "formats/plain_table.h"

/* No change can be found in fewer points. */
enum { SHORTEST_SERIES = 6 };

typedef struct {
    size_t index;
    int64_t time;
    int64_t position; /* the earliest time of its commit */
    const char *commit;
    double value;
} Row;

typedef struct {
    char *name;
    GArray *rows;
    Unit unit; /* the first that is given; its name is NULL until then */
    Better better;
} History;

typedef struct {
    PlainTable *table;
    GPtrArray *histories;
    GHashTable *by_key;
    GStringChunk *commits;
} Reader;

static void history_free(void *data)
{
    History *history = data;
    g_free(history->name);
    g_array_unref(history->rows);
    g_free(history);
}

/* "gemm/tiled n=1024 on H100". */
static char *name_history(const Json *names)
{
    g_autofree char *name = case_name(names);
    const char *device = json_text(names, "device");
    const char *start = name + strspn(name, "/ ");
    return device ? g_strstrip(g_strdup_printf("%s on %s", start, device)) : g_strdup(start);
}

static History *find_history(const Reader *reader, const ValueColumn *column, Json *params)
{
    g_autoptr(Json) names = json_object_new_object();
    for (ColumnKind kind = COLUMN_BENCHMARK; kind < COLUMN_PARAMS; kind++) {
        if (plain_table_text(reader->table, kind)) {
            json_set_text(names, column_names[kind].name, plain_table_text(reader->table, kind));
        }
    }
    if (column->variant) {
        json_set_text(names, "variant", column->variant);
    }
    json_set(names, "params", json_object_get(params));
    const char *key = json_print(names);
    History *history = g_hash_table_lookup(reader->by_key, key);
    if (!history) {
        history = g_new(History, 1);
        *history =
            (History){.name = name_history(names), .rows = g_array_new(false, false, sizeof(Row))};
        g_ptr_array_add(reader->histories, history);
        g_hash_table_insert(reader->by_key, g_strdup(key), history);
    }
    return history;
}

/* In the history's first unit. */
static bool read_value(const PlainTable *table, const ValueColumn *column, History *history,
                       double *value, GError **error)
{
    if (!plain_table_value(table, column, value, error)) {
        return false;
    }
    const char *text = plain_table_unit(table, column);
    if (!text || isnan(*value)) {
        return true;
    }
    const Unit unit = unit_parse(text);
    if (!history->unit.name) {
        history->unit = (Unit){g_intern_string(unit.name), unit.scale, unit.quantity};
    }
    *value *= unit.scale / history->unit.scale;
    return strcmp(unit.name, history->unit.name) == 0 ||
           csv_table_fail(
               table->csv, error,
               "%.60s is another kind of unit than those above it; add a column metric that tells them apart",
               text);
}

static bool read_row(const Reader *reader, size_t index, GError **error)
{
    const PlainTable *table = reader->table;
    const char *commit = plain_table_text(table, COLUMN_COMMIT);
    g_autoptr(Json) params = plain_table_params(table, error);
    Better better;
    Status status;
    if (!params || !plain_table_direction(table, &better, error) ||
        !plain_table_status(table, &status, error)) {
        return false;
    }
    EACH (const ValueColumn, column, table->values) {
        History *history = find_history(reader, column, params);
        Row row = {index,
                   .commit = g_string_chunk_insert_const(reader->commits, commit ? commit : ""),
                   .value = NAN};
        history->better = better == BETTER_UNSTATED ? history->better : better;
        if (status == STATUS_OK && !read_value(table, column, history, &row.value, error)) {
            return false;
        }
        g_array_append_val(history->rows, row);
    }
    return true;
}

/* A column of plain numbers that is no calendar, such as one of builds, still gives the order. */
typedef struct {
    DateColumn calendar;
    DateColumn order;
    GError *why_no_calendar;
    bool are_numbers;
} Dates;

static bool add_date(Dates *dates, const CsvTable *csv, int column, GError **error)
{
    const char *text = csv_table_cell(csv, column);
    dates->are_numbers = dates->are_numbers && *text && !text[strspn(text, "0123456789.")] &&
                         date_column_add(&dates->order, csv, column, NULL);
    if (!dates->why_no_calendar) {
        date_column_add(&dates->calendar, csv, column, &dates->why_no_calendar);
    }
    return dates->are_numbers || propagate_if_set(error, &dates->why_no_calendar);
}

static bool read_rows(const Reader *reader, GError **error)
{
    PlainTable *table = reader->table;
    const int date = table->layout.columns[COLUMN_DATE];
    const DateOrder order = csv_table_options(table->csv)->date_order;
    Dates dates = {date_column_new(order), date_column_new(order), NULL, true};
    dates.calendar.is_calendar = true;
    dates.calendar.clock = csv_table_column(table->csv, "time");
    g_autoptr(GError) failure = NULL;
    for (size_t index = 0; !failure && plain_table_next_row(table, &failure); index++) {
        if ((index + 1) * table->values->len > MAX_HISTORY_ROWS) {
            fail(&failure, ERROR_TOO_LARGE, "more than %d values", MAX_HISTORY_ROWS);
        } else if (read_row(reader, index, &failure) && date >= 0) {
            add_date(&dates, table->csv, date, &failure);
        }
    }
    const DateColumn *column = dates.why_no_calendar ? &dates.order : &dates.calendar;
    const GArray *times = failure ? NULL : date_column_finish(column, &failure);
    EACH (const History, history, times ? reader->histories : NULL) {
        for (guint i = 0; i < history->rows->len; i++) {
            Row *row = &g_array_index(history->rows, Row, i);
            row->time = date < 0 ? -1 : g_array_index(times, int64_t, row->index);
        }
    }
    date_column_clear(&dates.calendar);
    date_column_clear(&dates.order);
    g_clear_error(&dates.why_no_calendar);
    return propagate_if_set(error, &failure);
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

static bool is_higher_better(const History *history)
{
    return history->better == BETTER_UNSTATED ? history->unit.quantity == QUANTITY_RATE
                                              : history->better == BETTER_HIGHER;
}

/* Answers how many of its rows have a value. */
static size_t add_changes(Json *items, const History *history, bool is_one_of_many)
{
    const GArray *rows = history->rows;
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
        return 0;
    }
    const size_t count = changes_merge_repeats(values, origins, rows->len, firsts);
    size_t change_count = 0;
    g_autofree Change *changes = changes_find(values, count, &change_count);
    for (size_t i = 0; i < change_count; i++) {
        Json *item = json_append_object(items);
        const bool rises = changes[i].after > changes[i].before;
        describe(item, &changes[i], &g_array_index(rows, Row, firsts[changes[i].index]));
        json_set_text(item, "case", is_one_of_many ? history->name : NULL);
        json_set_text(item, "kind",
                      rises != is_higher_better(history) ? "regression" : "improvement");
    }
    return usable;
}

static Json *report_changes(const GPtrArray *histories, Json *notes, GError **error)
{
    g_autoptr(Json) report = json_object_new_object();
    Json *items = json_add_array(report, "changes");
    size_t points = 0;
    size_t longest = 0;
    bool are_higher_better = true;
    EACH (const History, history, histories) {
        sort_rows(history->rows);
        const size_t usable = add_changes(items, history, histories->len > 1);
        points += usable;
        longest = MAX(longest, usable);
        are_higher_better &= is_higher_better(history);
    }
    if (points == 0) {
        return fail_null(error, ERROR_INPUT, "no row has a value");
    }
    if (longest < SHORTEST_SERIES && points >= SHORTEST_SERIES) {
        return fail_null(
            error, ERROR_INPUT,
            "its rows are of %u series, such as \"%.100s\", and each is too short to show a change; "
            "if they are one, give --ignore with the column that splits them",
            histories->len, ((const History *)histories->pdata[0])->name);
    }
    json_set_int(report, "points", (int64_t)points);
    json_set_int(report, "cases", histories->len);
    json_set_flag(report, "higher_is_better", are_higher_better);
    json_set(report, "notes", json_object_get(notes));
    return g_steal_pointer(&report);
}

Json *history_find_changes(const ImportSource *source, GError **error)
{
    const TableNeeds needs = {.is_history = true};
    g_autoptr(GError) failure = NULL;
    g_autoptr(PlainTable) table = plain_table_find(source, &needs, &failure);
    if (!table) {
        return fail_null(error, ERROR_INPUT, "%s",
                         failure ? failure->message : "no line is a header like time,commit,value");
    }
    if (criterion_csv_format.recognises(table->csv) &&
        !csv_table_options(table->csv)->headings[COLUMN_VALUE]) {
        return fail_null(
            error, ERROR_INPUT,
            "it has Criterion's samples of one run, and its column value is a param; import each run with --commit, or give --columns value=HEADING");
    }
    g_autoptr(Json) notes = json_object_new_array();
    g_autoptr(GPtrArray) histories = g_ptr_array_new_with_free_func(history_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GStringChunk) commits = g_string_chunk_new(4096);
    if (!plain_table_start(table, &needs, notes, &failure) ||
        !read_rows(&(Reader){table, histories, by_key, commits}, &failure)) {
        const bool is_unreadable = failure->domain == G_IO_ERROR;
        return fail_null(error, is_unreadable ? ERROR_INPUT : error_code(failure), "%s",
                         failure->message);
    }
    return report_changes(histories, notes, error);
}
