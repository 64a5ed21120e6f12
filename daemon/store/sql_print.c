/* Rows straight to JSON text, for answers in which objects would cost more than the query. */
#include "store/sql.h"

#include "base/times.h"

enum { MAX_COLUMNS = 16 };

typedef struct {
    char text[32]; /* ,"name": */
    int length;
    bool is_time;
} Label;

typedef struct {
    GString *text;
    int64_t rows;
    int64_t limit;
    int64_t last;
    Label labels[MAX_COLUMNS];
} Printer;

static void print_text(GString *text, const char *value)
{
    const char *rest = value;
    while ((unsigned char)*rest >= ' ' && *rest != '"' && *rest != '\\') {
        rest++;
    }
    if (*rest) {
        g_autoptr(Json) string = json_object_new_string(value);
        g_string_append(text, json_print(string));
    } else {
        g_string_append_c(g_string_append_len(g_string_append_c(text, '"'), value, rest - value),
                          '"');
    }
}

static void print_column(GString *text, sqlite3_stmt *row, int column, bool is_time)
{
    char digits[MAX(JSON_NUMBER_SIZE, TIME_TEXT_SIZE)];
    const int type = sqlite3_column_type(row, column);
    if (type == SQLITE_NULL) {
        g_string_append(text, "null");
    } else if (is_time) {
        print_text(text, time_format(sqlite3_column_int64(row, column), digits));
    } else if (type == SQLITE_FLOAT) {
        g_string_append(text, json_format_number(sqlite3_column_double(row, column), digits));
    } else {
        const char *value = (const char *)sqlite3_column_text(row, column);
        if (!value) {
            g_error("out of memory");
        }
        if (type == SQLITE_INTEGER) {
            g_string_append(text, value);
        } else {
            print_text(text, value);
        }
    }
}

static void print_row(sqlite3_stmt *row, void *context)
{
    Printer *printer = context;
    GString *text = printer->text;
    if (printer->rows++ == printer->limit) {
        return;
    }
    printer->last = sqlite3_column_int64(row, 0);
    if (printer->rows > 1) {
        g_string_append_c(text, ',');
    }
    for (int column = 0, count = sqlite3_column_count(row); column < count; column++) {
        g_assert(column < MAX_COLUMNS);
        Label *label = &printer->labels[column];
        if (printer->rows == 1) {
            const char *name = sqlite3_column_name(row, column);
            const int length = (int)strcspn(name, ":");
            label->length = g_snprintf(label->text, sizeof label->text,
                                       "%c\"%.*s\":", column ? ',' : '{', length, name);
            label->is_time = name[length];
            g_assert(label->length < (int)sizeof label->text);
        }
        print_column(g_string_append_len(text, label->text, label->length), row, column,
                     label->is_time);
    }
    g_string_append_c(text, '}');
}

static void free_text(Json *owner, void *text)
{
    (void)owner;
    g_free(text);
}

Json *sql_printed_page(Store *store, Page page, const char *sql, const Value *values,
                       GError **error)
{
    g_autoptr(GString) text = g_string_new("[");
    Printer printer = {.text = text, .limit = page.limit};
    if (!sql_each(store, sql, values, print_row, &printer, error)) {
        return NULL;
    }
    Json *list = json_object_new_object();
    json_object_set_serializer(json_add_array(list, "items"), json_object_userdata_to_json_string,
                               g_string_free(g_string_append_c(g_steal_pointer(&text), ']'), false),
                               free_text);
    json_set(list, "next", NULL);
    if (printer.rows > page.limit) {
        json_set_format(list, "next", "%" PRId64, printer.last);
    }
    return list;
}
