#include "cli/table.h"

#include <stdio.h>

struct Table {
    char **headings;
    guint columns;
    GPtrArray *cells; /* the headings first */
};

Table *table_new(const char *headings)
{
    Table *table = g_new(Table, 1);
    table->headings = g_strsplit(headings, "|", -1);
    table->columns = g_strv_length(table->headings);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    for (char **heading = table->headings; *heading; heading++) {
        table_add(table, "%s", *heading + (**heading == '>'));
    }
    return table;
}

void table_take(Table *table, char *text)
{
    for (char *c = text; *c; c++) {
        *c = g_ascii_iscntrl(*c) ? (char)' ' : *c;
    }
    g_ptr_array_add(table->cells, text);
}

void table_add(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    table_take(table, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* 0 if only its heading has text. */
static int column_width(const Table *table, guint column)
{
    glong width = 0;
    for (guint i = table->columns + column; i < table->cells->len; i += table->columns) {
        width = MAX(width, g_utf8_strlen(table->cells->pdata[i], -1));
    }
    return width ? (int)MAX(width, g_utf8_strlen(table->cells->pdata[column], -1)) : 0;
}

void table_print(Table *table)
{
    g_autofree int *widths = g_new(int, table->columns);
    for (guint column = 0; column < table->columns; column++) {
        widths[column] = column_width(table, column);
    }
    const bool has_rows = table->cells->len > table->columns;
    for (guint row = 0; has_rows && row + table->columns <= table->cells->len;
         row += table->columns) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (guint column = 0; column < table->columns; column++) {
            const char *cell = table->cells->pdata[row + column];
            const int padding = widths[column] - (int)g_utf8_strlen(cell, -1);
            const int before = table->headings[column][0] == '>' ? padding : 0;
            if (widths[column]) {
                g_string_append_printf(line, "%*s%s%*s  ", before, "", cell, padding - before, "");
            }
        }
        puts(g_strchomp(line->str));
    }
    g_strfreev(table->headings);
    g_ptr_array_unref(table->cells);
    g_free(table);
}
