#include "formats/csv_table.h"

#include "formats/number_text.h"

#include <csv.h>

#define NOT_UTF8 "not UTF-8 text; in a spreadsheet, save it as \"CSV UTF-8\""

enum { BUFFER_SIZE = 256 << 10, SMALLEST_BLOCK = 4096 };

struct CsvTable {
    GInputStream *input;
    const TableOptions *options;
    char *buffer;
    size_t position; /* of what is unread in the buffer */
    size_t filled;
    GString *line; /* without its end */
    bool has_line_end;
    bool follows_return;
    bool follows_pair; /* the line before this one ended with CR and LF */
    bool keeps_text;
    size_t lines_read;
    size_t row_line;
    char separator;
    GPtrArray *header;
    GPtrArray *row;
    GByteArray *marks; /* of each column */
};

/* Numbers. */

static char decimal_mark(const CsvTable *table, int column, const char *text)
{
    unsigned shown = (guint)column < table->marks->len ? table->marks->data[column] : 0;

    if (table->options->decimal_mark) {
        return table->options->decimal_mark;
    }
    if (!shown) {
        for (guint i = 0; i < table->marks->len; i++) {
            shown |= table->marks->data[i];
        }
    }
    if (shown == SHOWS_POINT || shown == SHOWS_COMMA) {
        return shown == SHOWS_POINT ? '.' : ',';
    }
    /* Where the decimal mark is a comma, spreadsheets separate with semicolons. */
    if (table->separator == ',' || (table->separator != ';' && !strchr(text, ','))) {
        return '.';
    }
    return 0;
}

bool csv_table_knows_mark(const CsvTable *table, int column)
{
    return table->options->decimal_mark ||
           ((guint)column < table->marks->len && table->marks->data[column]);
}

char csv_table_decimal_mark(const CsvTable *table, int column)
{
    if (!csv_table_knows_mark(table, column) && table->separator == ',') {
        return '.';
    }
    return decimal_mark(table, column, "");
}

bool csv_table_fail_ambiguous(const CsvTable *table, const char *name, const char *number,
                              GError **error)
{
    return csv_table_fail(
        table, error,
        "%s %s may have decimals or thousands; give --decimal point or --decimal comma", name,
        number);
}

bool csv_table_number(const CsvTable *table, int column, double *value, GError **error)
{
    return csv_table_number_in(table, column, csv_table_cell(table, column), value, error);
}

bool csv_table_number_in(const CsvTable *table, int column, const char *text, double *value,
                         GError **error)
{
    const char *heading = csv_table_heading(table, column);

    if (cell_means_missing(text)) {
        *value = NAN;
        return true;
    }
    if (number_from_text(text, decimal_mark(table, column, text), value)) {
        return true;
    }
    if (number_from_text(text, '.', value)) {
        return csv_table_fail_ambiguous(table, heading, text, error);
    }
    return csv_table_fail(table, error, "%s \"%.60s\" is not a number", heading, text);
}

/* Lines and rows. */

static bool refill(CsvTable *table, GError **error)
{
    size_t kept = table->filled - table->position;
    gsize count = 0;

    memmove(table->buffer, table->buffer + table->position, kept);
    bool is_read = g_input_stream_read_all(table->input, table->buffer + kept, BUFFER_SIZE - kept,
                                           &count, NULL, error);
    table->position = 0;
    table->filled = kept + count;
    return is_read;
}

static bool read_line(CsvTable *table, GError **error)
{
    g_string_truncate(table->line, 0);
    table->has_line_end = false;
    table->follows_pair = false;
    table->lines_read++;
    while (!table->has_line_end) {
        if (table->position == table->filled && !refill(table, error)) {
            return false;
        }
        if (table->filled == 0) {
            break;
        }

        char byte = table->buffer[table->position++];
        bool is_second_half = byte == '\n' && table->follows_return;
        table->follows_return = byte == '\r';
        if (byte == '\0') {
            return fail(error, ERROR_INPUT, "line %zu: not UTF-8 text", table->lines_read);
        }
        if (table->line->len == CSV_MAX_ROW_SIZE) {
            return fail(error, ERROR_INPUT, "line %zu: longer than %d bytes", table->lines_read,
                        CSV_MAX_ROW_SIZE);
        }
        if (byte == '\n' || byte == '\r') {
            table->has_line_end = !is_second_half;
            table->follows_pair |= is_second_half;
        } else {
            g_string_append_c(table->line, byte);
        }
    }
    g_string_erase(table->line, 0, (gssize)bom_length(table->line->str, table->line->len));
    return table->has_line_end || table->line->len > 0;
}

typedef struct {
    struct csv_parser parser;
    GPtrArray *cells;
    bool keeps_text;
    bool is_complete;
} Splitter;

static void add_cell(void *text, size_t length, void *data)
{
    const Splitter *splitter = data;

    if (splitter->cells->len <= CSV_MAX_COLUMNS) {
        g_autofree char *cell = g_strndup(text ? text : "", length);
        g_ptr_array_add(splitter->cells,
                        g_strstrip(splitter->keeps_text ? g_strdup(cell) : cell_respell(cell)));
    }
}

static void end_row(G_GNUC_UNUSED int terminator, void *data)
{
    ((Splitter *)data)->is_complete = true;
}

static int is_space(unsigned char byte)
{
    return byte == ' ';
}

static void start_parser(struct csv_parser *parser, char separator)
{
    if (csv_init(parser, CSV_REPALL_NL) != 0) {
        g_error("cannot start the CSV parser");
    }
    csv_set_delim(parser, (unsigned char)separator);
    csv_set_space_func(parser, is_space);
    csv_set_blk_size(parser, SMALLEST_BLOCK);
}

static void start_row(Splitter *splitter, const CsvTable *table, GPtrArray *cells)
{
    *splitter = (Splitter){.cells = cells, .keeps_text = table->keeps_text};
    start_parser(&splitter->parser, table->separator);
    g_ptr_array_set_size(cells, 0);
}

/* Outside its strict mode, libcsv fails only for want of memory. */
static void split(Splitter *splitter, const char *text, size_t length)
{
    /* Its buffer grows by this much at a time, so a long cell would be copied over and over. */
    csv_set_blk_size(&splitter->parser, MAX(length, SMALLEST_BLOCK));
    if (csv_parse(&splitter->parser, text, length, add_cell, end_row, splitter) != length) {
        g_error("%s", csv_strerror(csv_error(&splitter->parser)));
    }
}

static void split_line(Splitter *splitter, const CsvTable *table)
{
    const bool is_within_cell = table->lines_read > table->row_line;
    if (table->keeps_text && is_within_cell && table->follows_pair) {
        split(splitter, "\n", 1);
    }
    split(splitter, table->line->str, table->line->len);
    split(splitter, table->keeps_text && table->follows_return ? "\r" : "\n", 1);
}

static bool read_row(CsvTable *table, GError **error)
{
    Splitter splitter;
    g_autoptr(GError) failure = NULL;
    size_t size = 0;
    bool is_text = true;

    table->row_line = table->lines_read + 1;
    start_row(&splitter, table, table->row);
    while (!splitter.is_complete && size <= CSV_MAX_ROW_SIZE && read_line(table, &failure)) {
        size += table->line->len + 1;
        is_text = is_text && g_utf8_validate(table->line->str, -1, NULL);
        split_line(&splitter, table);
    }
    csv_free(&splitter.parser);

    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (size > 0 && !splitter.is_complete) {
        return csv_table_fail(table, error, "a quote is never closed; is the file cut off?");
    }
    if (!is_text) {
        return csv_table_fail(table, error, NOT_UTF8);
    }
    if (table->row->len > CSV_MAX_COLUMNS) {
        return csv_table_fail(table, error, "more than %d columns", CSV_MAX_COLUMNS);
    }
    return splitter.is_complete;
}

/* An empty row, one of dashes, a fence, or a line around a table that is drawn with bars. */
static bool is_blank(const CsvTable *table)
{
    const char *line = table->line->str;
    if (strcmp(line, "```") == 0 || (table->separator == '|' && !line[strspn(line, "|-:+= ")])) {
        return true;
    }
    for (int i = 0; i < csv_table_cell_count(table); i++) {
        const char *cell = csv_table_cell(table, i);
        /* In a table of one column, a dash is a missing value. */
        if (cell[strspn(cell, table->header->len > 1 ? "-" : "")]) {
            return false;
        }
    }
    return true;
}

bool csv_table_next_row(CsvTable *table, GError **error)
{
    while (read_row(table, error)) {
        if (!is_blank(table)) {
            return true;
        }
    }
    return false;
}

/* Headers. */

typedef struct {
    GByteArray *marks;
    guint column;
} Survey;

static void survey_cell(void *text, size_t length, void *data)
{
    Survey *survey = data;

    if (survey->column < survey->marks->len && length > 0) {
        g_autofree char *cell = g_strndup(text, length);
        survey->marks->data[survey->column] |= number_mark_shown(g_strstrip(cell));
    }
    survey->column++;
}

static void survey_row(G_GNUC_UNUSED int terminator, void *data)
{
    ((Survey *)data)->column = 0;
}

/* Looks ahead, as far as the buffer reaches, for numbers that give their decimal mark away. */
static bool survey_marks(CsvTable *table, GError **error)
{
    struct csv_parser parser;
    Survey survey = {.marks = g_byte_array_set_size(table->marks, table->header->len)};

    if (!refill(table, error)) {
        return false;
    }
    for (guint i = 0; i < table->marks->len; i++) {
        table->marks->data[i] = 0;
    }
    start_parser(&parser, table->separator);
    if (csv_parse(&parser, table->buffer, table->filled, survey_cell, survey_row, &survey) !=
            table->filled ||
        (table->filled < BUFFER_SIZE && csv_fini(&parser, survey_cell, survey_row, &survey) != 0)) {
        g_error("%s", csv_strerror(csv_error(&parser)));
    }
    csv_free(&parser);
    return true;
}

bool csv_table_find_header(CsvTable *table, CsvHeaderTest is_header, GError **error)
{
    g_autoptr(GError) failure = NULL;
    size_t unreadable = 0;

    /* Each line is split alone, so that a stray quote in the text above swallows nothing. */
    while (read_line(table, &failure)) {
        table->row_line = table->lines_read;
        if (!g_utf8_validate(table->line->str, -1, NULL)) {
            unreadable = unreadable ? unreadable : table->row_line;
            continue;
        }
        for (const char *separator = ",;\t|"; *separator; separator++) {
            Splitter splitter;

            if (*separator != ',' && !strchr(table->line->str, *separator)) {
                continue;
            }
            table->separator = *separator;
            start_row(&splitter, table, table->header);
            split_line(&splitter, table);
            csv_free(&splitter.parser);
            if (splitter.is_complete && is_header(table)) {
                return survey_marks(table, error);
            }
        }
    }
    g_ptr_array_set_size(table->header, 0);
    return propagate_if_set(error, &failure) && unreadable > 0 &&
           fail(error, ERROR_INPUT, "line %zu: " NOT_UTF8, unreadable);
}

bool csv_table_adopt_header(CsvTable *table, CsvHeaderTest is_header)
{
    CsvTable swapped = *table;

    swapped.header = table->row;
    swapped.row = table->header;
    if (!is_header(&swapped)) {
        return false;
    }
    *table = swapped;
    g_ptr_array_set_size(table->row, 0);
    /* The new columns go by what all of the old ones showed. */
    for (guint i = 1; i < table->marks->len; i++) {
        table->marks->data[0] |= table->marks->data[i];
    }
    g_byte_array_set_size(table->marks, MIN(table->marks->len, 1));
    return true;
}

/* The table. */

CsvTable *csv_table_new(GInputStream *input, const TableOptions *options)
{
    static const TableOptions none;
    CsvTable *table = g_new0(CsvTable, 1);

    table->input = g_object_ref(input);
    table->options = options ? options : &none;
    table->buffer = g_malloc(BUFFER_SIZE);
    table->line = g_string_new(NULL);
    table->separator = ',';
    table->header = g_ptr_array_new_with_free_func(g_free);
    table->row = g_ptr_array_new_with_free_func(g_free);
    table->marks = g_byte_array_new();
    return table;
}

const TableOptions *csv_table_options(const CsvTable *table)
{
    return table->options;
}

void csv_table_keep_text(CsvTable *table)
{
    table->keeps_text = true;
}

void csv_table_free(CsvTable *table)
{
    g_object_unref(table->input);
    g_free(table->buffer);
    g_string_free(table->line, true);
    g_ptr_array_unref(table->header);
    g_ptr_array_unref(table->row);
    g_byte_array_unref(table->marks);
    g_free(table);
}

static const char *text_at(const GPtrArray *cells, int column)
{
    return column >= 0 && (guint)column < cells->len ? cells->pdata[column] : "";
}

int csv_table_column(const CsvTable *table, const char *names)
{
    while (*names) {
        size_t length = strcspn(names, "|");

        for (int i = 0; i < csv_table_column_count(table); i++) {
            const char *heading = csv_table_heading(table, i);

            if (headings_match(heading, strlen(heading), names, length)) {
                return i;
            }
        }
        names += length + (names[length] == '|');
    }
    return -1;
}

int csv_table_column_count(const CsvTable *table)
{
    return (int)table->header->len;
}

const char *csv_table_heading(const CsvTable *table, int column)
{
    return text_at(table->header, column);
}

const char *csv_table_cell(const CsvTable *table, int column)
{
    return text_at(table->row, column);
}

const char *csv_table_cell_under(const CsvTable *table, const char *heading)
{
    return csv_table_cell(table, csv_table_column(table, heading));
}

int csv_table_cell_count(const CsvTable *table)
{
    return (int)table->row->len;
}

size_t csv_table_line(const CsvTable *table)
{
    return table->row_line;
}

bool csv_table_is_cut_off(const CsvTable *table)
{
    return !table->has_line_end && table->row->len < table->header->len;
}

bool csv_table_fail(const CsvTable *table, GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *valid = g_utf8_make_valid(message, -1);
    return fail(error, ERROR_INPUT, "line %zu: %s", table->row_line, valid);
}
