#include "formats/table_layout.h"

enum { MOST_COLUMNS = 1000 };

static int find_time_with_unit(const CsvTable *header)
{
    for (int i = 0; i < csv_table_column_count(header); i++) {
        const char *heading = csv_table_heading(header, i);
        size_t stem;
        g_autofree char *unit = heading_unit(heading, &stem);
        if (*unit && headings_match(heading, stem, "time", strlen("time"))) {
            return i;
        }
    }
    return -1;
}

/* Beside another value, "time" and "run time" say when it ran. */
int layout_find_value(const CsvTable *header)
{
    const int value = find_unit_column(header, column_names[COLUMN_VALUE].headings);
    const int timed = find_time_with_unit(header);
    if (timed >= 0 && (value < 0 || is_one_of("run[-_ ]time", csv_table_heading(header, value)))) {
        return timed;
    }
    if (value >= 0) {
        return value;
    }
    const int time = find_unit_column(header, "time");
    return time >= 0 ? time : csv_table_column(header, "samples");
}

int layout_find_named(const CsvTable *header, const char *name)
{
    const int count = csv_table_column_count(header);
    int found = -1;
    for (int i = count - 1; i >= 0 && *name; i--) {
        const char *heading = csv_table_heading(header, i);
        if (strcmp(heading, name) == 0) {
            return i;
        }
        found = headings_match(heading, strlen(heading), name, strlen(name)) ? i : found;
    }
    guint64 number;
    if (found < 0 && *name == '#' && count > 0 &&
        g_ascii_string_to_unsigned(name + 1, 10, 1, (guint64)count, &number, NULL)) {
        return (int)number - 1;
    }
    return found;
}

char *layout_name_column(const CsvTable *header, int column)
{
    const char *heading = csv_table_heading(header, column);
    return *heading ? g_strdup(heading) : g_strdup_printf("#%d", column + 1);
}

static int claim(Layout *layout, const CsvTable *header, const char *name, ColumnUse use,
                 GError **error)
{
    const int column = layout_find_named(header, name);
    if (column < 0) {
        g_autoptr(GString) headings = g_string_new(NULL);
        for (int i = 0; i < layout->count; i++) {
            g_string_append_printf(headings, "%s%s", i ? ", " : "", csv_table_heading(header, i));
        }
        csv_table_fail(header, error, "no column is named \"%.60s\"; the headings are %.400s", name,
                       headings->str);
        return -1;
    }
    if (layout->uses[column] != USE_OPEN) {
        fail(error, ERROR_INPUT, "the options name the column %s twice", name);
        return -1;
    }
    layout->uses[column] = use;
    return column;
}

static bool claim_all(Layout *layout, const CsvTable *header, const GPtrArray *names, ColumnUse use,
                      GError **error)
{
    EACH (const char, name, names) {
        if (claim(layout, header, name, use, error) < 0) {
            return false;
        }
    }
    return true;
}

static bool check_headings(const CsvTable *header, GError **error)
{
    if (csv_table_column_count(header) > MOST_COLUMNS) {
        return csv_table_fail(header, error, "more than %d columns", MOST_COLUMNS);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < csv_table_column_count(header); i++) {
        const char *heading = csv_table_heading(header, i);
        if (*heading && !g_hash_table_add(seen, (void *)heading)) {
            return csv_table_fail(header, error, "two columns are named %.60s", heading);
        }
    }
    return true;
}

static int find_usual(const Layout *layout, const CsvTable *header, ColumnKind kind)
{
    if (layout->is_wide && (kind == COLUMN_VALUE || kind == COLUMN_VARIANT)) {
        return -1;
    }
    if (kind == COLUMN_ARITHMETIC && layout->columns[COLUMN_FLOPS] < 0) {
        return -1;
    }
    return kind == COLUMN_VALUE ? layout_find_value(header)
                                : csv_table_column(header, column_names[kind].headings);
}

/* A param, such as the type of the data, may give the arithmetic as well. */
static int claim_for(Layout *layout, const CsvTable *header, ColumnKind kind, GError **error)
{
    const char *name = csv_table_options(header)->headings[kind];
    const int column = layout_find_named(header, name);
    const bool is_shared =
        kind == COLUMN_ARITHMETIC && column >= 0 && layout->uses[column] == USE_PARAM;
    return is_shared ? column : claim(layout, header, name, USE_KNOWN, error);
}

bool layout_read(Layout *layout, const CsvTable *header, GError **error)
{
    const TableOptions *options = csv_table_options(header);
    layout->count = csv_table_column_count(header);
    layout->uses = g_new0(ColumnUse, (gsize)layout->count);
    layout->is_wide = array_length(options->variants) > 0;
    if (!check_headings(header, error) ||
        !claim_all(layout, header, options->variants, USE_VARIANT, error) ||
        !claim_all(layout, header, options->params, USE_PARAM, error) ||
        !claim_all(layout, header, options->ignored, USE_NONE, error)) {
        return false;
    }
    for (ColumnKind kind = 0; kind < COLUMN_KINDS; kind++) {
        const char *name = options->headings[kind];
        layout->columns[kind] = name ? claim_for(layout, header, kind, error) : -1;
        if (name && layout->columns[kind] < 0) {
            return false;
        }
    }
    for (ColumnKind kind = 0; kind < COLUMN_KINDS; kind++) {
        const int column = options->headings[kind] ? -1 : find_usual(layout, header, kind);
        const bool is_shared = kind == COLUMN_SAMPLES && column == layout->columns[COLUMN_VALUE];
        if (column >= 0 && (layout->uses[column] == USE_OPEN || is_shared)) {
            layout->columns[kind] = column;
            layout->uses[column] = USE_KNOWN;
        } else if (column >= 0 && kind == COLUMN_ARITHMETIC && layout->uses[column] == USE_PARAM) {
            layout->columns[kind] = column;
        }
    }
    return true;
}

void layout_clear(Layout *layout)
{
    g_free(layout->uses);
}

static bool lacks_unit(const Advice *advice)
{
    const Layout *layout = advice->layout;
    if (advice->needs->is_history || advice->needs->unit || layout->columns[COLUMN_UNIT] >= 0) {
        return false;
    }
    for (int i = 0; i < layout->count; i++) {
        const char *heading = csv_table_heading(advice->header, i);
        g_autofree char *unit = heading_unit(heading, NULL);
        if ((layout->uses[i] == USE_VARIANT || i == layout->columns[COLUMN_VALUE]) &&
            !is_known_unit(unit) && !is_known_unit(heading) && !advice->survey->facts[i].has_unit) {
            return true;
        }
    }
    return false;
}

/* The options come last, to be copied. */
static bool refuse(const Advice *advice, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    EACH (const char, cause, advice->causes) {
        g_string_append_printf(text, "%s%s", cause_index > 0 ? "; " : "", cause);
    }
    g_autoptr(GString) options = g_string_new(NULL);
    table_option_write(options, "variants", advice->variants);
    table_option_write(options, "columns", advice->columns);
    table_option_write(options, "params", advice->params);
    table_option_write(options, "ignore", advice->ignore);
    if (advice->benchmark) {
        table_option_write_one(options, "benchmark", advice->benchmark);
    }
    if (advice->ignore->len > 0) {
        g_string_append(text, ". To keep a column as a param, name it in --params instead");
    } else if (advice->params->len > 0) {
        g_string_append(text, ". To merge those rows, name the column in --ignore instead");
    }
    if (options->len > 0 && lacks_unit(advice)) {
        g_string_append(
            text,
            ". The values have no unit: write theirs, such as ms or TFLOPS, for " UNIT_PLACEHOLDER);
        table_option_write_one(options, "unit", UNIT_PLACEHOLDER);
    }
    return fail(error, ERROR_INPUT, "%s%s%s", text->str, options->len > 0 ? SUGGESTION_START : "",
                options->str);
}

bool layout_settle(Layout *layout, const CsvTable *header, const Survey *survey,
                   const TableNeeds *needs, GError **error)
{
    if (!survey || survey->rows == 0) {
        for (int i = 0; i < layout->count; i++) {
            if (layout->uses[i] == USE_OPEN) {
                const HeadingKind kind = heading_kind(csv_table_heading(header, i));
                layout->uses[i] = kind <= HEADING_PARAM ? USE_PARAM : USE_NONE;
            }
        }
        return true;
    }
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) params = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) ignore = g_ptr_array_new_with_free_func(g_free);
    Advice advice = {layout,  header,   survey, needs,  causes,
                     columns, variants, params, ignore, NULL};
    if (advice_finds_crosstab(&advice)) {
        return fail(
            error, ERROR_INPUT,
            "it has a column for each date or size; give each value a row of its own instead, with the date or size in a column");
    }
    advice_guess_meanings(&advice);
    advice_sort_params(&advice);
    return causes->len == 0 || refuse(&advice, error);
}
