#include "formats/plain_table.h"

#include "formats/cell_params.h"
#include "formats/importer.h"
#include "formats/number_text.h"

enum { HEADERS_TRIED = 30, ROWS_TRIED = 20 };

/* Finding the header. */

static bool has_usual_headings(const CsvTable *header)
{
    /* "Time,12:00" is a line of the title. */
    const bool is_title =
        g_ascii_isdigit(*csv_table_heading(header, 1)) && !*csv_table_heading(header, 2);
    return csv_table_column_count(header) > 1 && !is_title && layout_find_value(header) >= 0 &&
           (csv_table_column(header, column_names[COLUMN_BENCHMARK].headings) >= 0 ||
            csv_table_column(header, "commit|date|timestamp|time|unit") >= 0);
}

static bool has_history_headings(const CsvTable *header)
{
    return find_unit_column(header, "value|median|mean") >= 0 || has_usual_headings(header);
}

static const char *first_named(const TableOptions *options)
{
    if (array_length(options->variants) > 0) {
        return options->variants->pdata[0];
    }
    return options->headings[COLUMN_VALUE];
}

static bool has_named_heading(const CsvTable *header)
{
    const char *name = first_named(csv_table_options(header));
    return *name != '#' && layout_find_named(header, name) >= 0;
}

static bool has_any_headings(const CsvTable *header)
{
    int words = 0;
    for (int i = 0; i < csv_table_column_count(header); i++) {
        const char *heading = csv_table_heading(header, i);
        double number;
        const bool is_number = number_from_text(heading, '.', &number);
        if ((is_number && (i == 0 || number != floor(number))) ||
            strchr("{[", *heading ? *heading : ' ') || strstr(heading, "\":")) {
            return false;
        }
        words += *heading != '\0';
    }
    return words > 1;
}

/* Under a line of the title come rows that are wider, or without a number. */
static bool rows_fit(CsvTable *csv)
{
    bool has_number = false;
    for (int row = 0; row < ROWS_TRIED && csv_table_next_row(csv, NULL); row++) {
        for (int i = 0; i < csv_table_cell_count(csv); i++) {
            const char *cell = csv_table_cell(csv, i);
            double number;
            has_number |= i > 0 && (cell_unit(cell) || number_from_text(cell, '.', &number));
            if (*cell && !*csv_table_heading(csv, i) && i > 0) {
                return false;
            }
        }
        if (!has_number) {
            return false;
        }
    }
    return has_number;
}

/* At the first header that passes the table's test on that line or after it. */
static bool open_at(PlainTable *table, size_t line, GError **error)
{
    g_clear_pointer(&table->csv, csv_table_free);
    table->csv = source_open_table(table->source, table->is_header, error);
    while (table->csv && csv_table_line(table->csv) < line) {
        if (!csv_table_find_header(table->csv, table->is_header, error)) {
            return false;
        }
    }
    table->header_line = table->csv ? csv_table_line(table->csv) : 0;
    return table->csv != NULL;
}

bool plain_table_rewind(PlainTable *table, GError **error)
{
    g_autoptr(GError) failure = NULL;
    table->totals_passed = 0;
    if (!open_at(table, table->header_line, &failure)) {
        return propagate_if_set(error, &failure) &&
               fail(error, ERROR_INPUT, "the file changed while it was read");
    }
    if (table->is_export) {
        csv_table_keep_text(table->csv);
    }
    return true;
}

static bool find_header(PlainTable *table, const TableNeeds *needs, GError **error)
{
    const TableOptions *options = table->source->table;
    g_autoptr(GError) failure = NULL;
    table->is_header = needs->is_history ? has_history_headings : has_usual_headings;
    if (options && first_named(options)) {
        table->is_header = has_named_heading;
    }
    if (open_at(table, 0, &failure) || failure || !options) {
        return propagate_if_set(error, &failure) && table->csv;
    }
    table->is_header = has_any_headings;
    for (int i = 0; i < HEADERS_TRIED && open_at(table, table->header_line + 1, error); i++) {
        if (rows_fit(table->csv)) {
            return plain_table_rewind(table, error);
        }
    }
    return false;
}

static void value_column_free(void *data)
{
    ValueColumn *value = data;
    g_free(value->variant);
    g_free(value->unit);
    g_free(value);
}

PlainTable *plain_table_find(const ImportSource *source, const TableNeeds *needs, GError **error)
{
    g_autoptr(PlainTable) table = g_new(PlainTable, 1);
    *table = (PlainTable){
        .source = source,
        .values = g_ptr_array_new_with_free_func(value_column_free),
        .totals = g_array_new(false, false, sizeof(size_t)),
    };
    if (!find_header(table, needs, error)) {
        return NULL;
    }
    return g_steal_pointer(&table);
}

void plain_table_free(PlainTable *table)
{
    g_clear_pointer(&table->csv, csv_table_free);
    layout_clear(&table->layout);
    g_ptr_array_unref(table->values);
    g_array_unref(table->totals);
    g_clear_pointer(&table->spellings, g_hash_table_unref);
    g_free(table);
}

/* Starting to read. */

/* Brackets that hold no known unit are part of a variant's name, unless all variants have them. */
static void list_values(PlainTable *table)
{
    const Layout *layout = &table->layout;
    bool share_brackets = true;
    for (int i = 0; i < layout->count; i++) {
        if (layout->uses[i] == USE_VARIANT || i == layout->columns[COLUMN_VALUE]) {
            const char *heading = csv_table_heading(table->csv, i);
            ValueColumn *value = g_new0(ValueColumn, 1);
            g_ptr_array_add(table->values, value);
            value->column = i;
            value->unit = is_known_unit(heading) ? g_strdup(heading) : heading_unit(heading, NULL);
            share_brackets &=
                strcmp(value->unit, ((ValueColumn *)table->values->pdata[0])->unit) == 0;
        }
    }
    EACH (ValueColumn, value, layout->is_wide ? table->values : NULL) {
        const char *heading = csv_table_heading(table->csv, value->column);
        size_t stem;
        g_free(heading_unit(heading, &stem));
        const bool is_cut = stem > 0 && (share_brackets || is_known_unit(value->unit));
        value->variant = g_strndup(heading, is_cut ? stem : strlen(heading));
    }
}

static void take_notes(const PlainTable *table, const Survey *survey, Json *notes)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < table->layout.count; i++) {
        if (table->layout.uses[i] == USE_NONE && survey->facts[i].filled > 0) {
            g_autofree char *name = layout_name_column(table->csv, i);
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", name);
        }
    }
    if (names->len > 0) {
        json_append_format(notes, "Columns left out: %s.", names->str);
    }
    if (table->totals->len > 0) {
        json_append_format(notes, "Rows of totals or remarks left out: %u, the first on line %zu.",
                           table->totals->len, g_array_index(table->totals, size_t, 0));
    }
}

/* Under the header, with nothing in it but units. */
static bool is_row_of_units(const Survey *survey)
{
    bool has_unit = false;
    for (int i = 0; survey->rows > 1 && i < (int)survey->columns; i++) {
        const char *text = survey_text(survey, 0, i);
        g_autofree char *bracketed = heading_unit(text, NULL);
        const bool is_unit = is_known_unit(text) || is_known_unit(bracketed);
        if (!is_unit && !cell_means_missing(text)) {
            return false;
        }
        has_unit |= is_unit && g_ascii_isdigit(*survey_text(survey, 1, i));
    }
    return has_unit;
}

bool plain_table_start(PlainTable *table, const TableNeeds *needs, Json *notes, GError **error)
{
    if (!layout_read(&table->layout, table->csv, error)) {
        return false;
    }
    table->is_export = table->layout.columns[COLUMN_ORDER_TIME] >= 0;
    if (table->is_export || !table->source->table) {
        layout_settle(&table->layout, table->csv, NULL, needs, NULL);
    } else {
        g_auto(Survey) survey = survey_take(table->csv);
        if (is_row_of_units(&survey)) {
            return fail(error, ERROR_INPUT,
                        "the row under the headings holds units; put each in its heading, as in "
                        "\"time (ms)\"");
        }
        if (!layout_settle(&table->layout, table->csv, &survey, needs, error)) {
            return false;
        }
        g_array_append_vals(table->totals, survey.totals->data, survey.totals->len);
        take_notes(table, &survey, notes);
        if (!table->source->table->is_spelling_exact) {
            table->spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        }
    }
    list_values(table);
    return plain_table_rewind(table, error);
}

/* Rows. */

/* An empty remark at the end of the row would take up the cell that an unquoted 1,024 adds. */
static bool has_extra_cells(const PlainTable *table)
{
    const CsvTable *csv = table->csv;
    const int count = csv_table_column_count(csv);
    for (int i = count; i < csv_table_cell_count(csv); i++) {
        if (*csv_table_cell(csv, i)) {
            return true;
        }
    }
    if (csv_table_cell_count(csv) <= count || table->layout.uses[count - 1] != USE_NONE) {
        return false;
    }
    const char *last = csv_table_cell(csv, count - 1);
    for (int i = 1; i < count && g_ascii_isdigit(*last); i++) {
        const char *cell = csv_table_cell(csv, i);
        if (strspn(cell, "0123456789") == 3 && is_one_of("\\d{1,3}", csv_table_cell(csv, i - 1))) {
            return true;
        }
    }
    return false;
}

static bool names_series(const Layout *layout, int column)
{
    return layout->uses[column] == USE_PARAM || column == layout->columns[COLUMN_BENCHMARK] ||
           column == layout->columns[COLUMN_VARIANT] || column == layout->columns[COLUMN_METRIC];
}

/* A name that was typed as "GEMM" or "gemm." once would start a series of its own. */
static bool check_spelling(const PlainTable *table, GError **error)
{
    for (int i = 0; i < table->layout.count && table->spellings; i++) {
        const char *text = csv_table_cell(table->csv, i);
        if (!names_series(&table->layout, i) || !*text || g_ascii_isdigit(*text)) {
            continue;
        }
        g_autofree char *folded =
            g_utf8_casefold(text, (gssize)strlen(text) - g_str_has_suffix(text, "."));
        g_autofree char *key = g_strdup_printf("%d %s", i, folded);
        const char *first = g_hash_table_lookup(table->spellings, key);
        if (!first) {
            g_hash_table_insert(table->spellings, g_steal_pointer(&key), g_strdup(text));
        } else if (strcmp(first, text) != 0) {
            return csv_table_fail(table->csv, error,
                                  "%s \"%.60s\" is \"%.60s\" further up; spell them alike, or give "
                                  "--spelling exact if they are not the same",
                                  csv_table_heading(table->csv, i), text, first);
        }
    }
    return true;
}

bool plain_table_next_row(PlainTable *table, GError **error)
{
    CsvTable *csv = table->csv;
    while (csv_table_next_row(csv, error)) {
        if (table->totals_passed < table->totals->len &&
            csv_table_line(csv) == g_array_index(table->totals, size_t, table->totals_passed)) {
            table->totals_passed++;
        } else if (has_extra_cells(table)) {
            return csv_table_fail(
                csv, error,
                "more cells than headings; quote a number or remark that has a comma, or give the last column a heading");
        } else if (!row_repeats_header(csv)) {
            return check_row_is_whole(csv, error) && check_spelling(table, error);
        }
    }
    return false;
}

const char *plain_table_text(const PlainTable *table, ColumnKind kind)
{
    const char *text = csv_table_cell(table->csv, table->layout.columns[kind]);
    /* An export puts an apostrophe before what a spreadsheet would run. */
    text += table->is_export && *text == '\'';
    return *text ? text : NULL;
}

static bool set_param(const PlainTable *table, int column, const char *name, const char *text,
                      Json *params, GError **error)
{
    const ValueColumn *value = table->values->pdata[0];
    return param_cell_set(&(ParamCell){table->csv, column, value->column, name}, text, params,
                          error);
}

/* "n=1024 block=256". A comma or a space before three digits does not end a number. */
static bool read_pairs(const PlainTable *table, const char *text, Json *params, GError **error)
{
    g_auto(GStrv) pairs =
        g_regex_split_simple("(?<!\\d)[ ,;]|[ ,](?!\\d{3}\\b)|;", text, G_REGEX_RAW, 0);
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) sides = g_strsplit(*pair, "=", 2);
        if (sides[0] && !set_param(table, table->layout.columns[COLUMN_PARAMS], sides[0],
                                   sides[1] ? sides[1] : "", params, error)) {
            return false;
        }
    }
    return true;
}

Json *plain_table_params(const PlainTable *table, GError **error)
{
    const char *text = plain_table_text(table, COLUMN_PARAMS);
    const bool is_json = text && *text == '{';
    g_autoptr(Json) params =
        is_json ? json_parse_object(text, strlen(text), NULL) : json_object_new_object();
    if (!params) {
        csv_table_fail(table->csv, error, "params is not a JSON object");
        return NULL;
    }
    if (text && !is_json && !read_pairs(table, text, params, error)) {
        return NULL;
    }
    for (int i = 0; i < table->layout.count; i++) {
        const char *cell = csv_table_cell(table->csv, i);
        if (table->layout.uses[i] == USE_PARAM && *cell &&
            !set_param(table, i, csv_table_heading(table->csv, i), cell, params, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&params);
}

/* A word that nobody knows is a failure only if the row has no value. */
bool plain_table_status(const PlainTable *table, Status *status, GError **error)
{
    const char *text = plain_table_text(table, COLUMN_STATUS);
    if (!text || is_one_of("ok|pass(ed)?|success(ful)?|succeeded|done|completed?|finished", text)) {
        *status = STATUS_OK;
        return true;
    }
    g_autofree char *name = g_ascii_strdown(text, -1);
    const ValueColumn *value = table->values->pdata[0];
    *status = status_from_name(name);
    return *status != STATUS_CRASHED || !*csv_table_cell(table->csv, value->column) ||
           is_one_of(".*(fail|err|crash|abort|kill|cancel|time.?.?out|skip|oom|invalid).*", text) ||
           csv_table_fail(
               table->csv, error,
               "status \"%.60s\" is not ok, failed or skipped; give --ignore status if it means something else",
               text);
}

bool plain_table_direction(const PlainTable *table, Better *better, GError **error)
{
    const char *text = plain_table_text(table, COLUMN_DIRECTION);
    *better = csv_table_options(table->csv)->better;
    if (!text || *better) {
        return true;
    }
    *better = is_one_of("t|true|y|yes|1|higher", text) ? BETTER_HIGHER : BETTER_LOWER;
    return *better == BETTER_HIGHER || is_one_of("f|false|n|no|0|lower", text) ||
           csv_table_fail(table->csv, error, "higher_is_better \"%.60s\" is not true or false",
                          text);
}

const char *plain_table_unit(const PlainTable *table, const ValueColumn *value)
{
    const char *unit = cell_unit(csv_table_cell(table->csv, value->column));
    unit = unit ? unit : plain_table_text(table, COLUMN_UNIT);
    return unit || !is_known_unit(value->unit) ? unit : value->unit;
}

bool plain_table_value(const PlainTable *table, const ValueColumn *value, double *number,
                       GError **error)
{
    const char *cell = csv_table_cell(table->csv, value->column);
    const char *unit = cell_unit(cell);
    g_autofree char *digits = g_strndup(cell, unit ? (gsize)(unit - cell) : strlen(cell));
    return csv_table_number_in(table->csv, value->column, g_strchomp(digits), number, error);
}
