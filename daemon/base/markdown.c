#include "base/markdown.h"

void markdown_append(GString *markdown, const char *text)
{
    for (const char *c = text; *c; c++) {
        const bool is_inside_word = c > text && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1]);
        if (strchr("\\`*[]<>|&~#$", *c) || (*c == '_' && !is_inside_word)) {
            g_string_append_c(markdown, '\\');
        }
        g_string_append_c(markdown, g_ascii_iscntrl(*c) ? ' ' : *c);
    }
}

void markdown_row(GString *markdown, ...)
{
    va_list cells;
    va_start(cells, markdown);
    for (const char *cell; (cell = va_arg(cells, const char *));) {
        g_string_append(markdown, "| ");
        markdown_append(markdown, cell);
        g_string_append_c(markdown, ' ');
    }
    va_end(cells);
    g_string_append(markdown, "|\n");
}

void markdown_head(GString *markdown, const char *headings)
{
    g_auto(GStrv) columns = g_strsplit(headings, "|", -1);
    for (char **column = columns; *column; column++) {
        g_string_append_printf(markdown, "| %s ", *column + (**column == '>'));
    }
    g_string_append(markdown, "|\n");
    for (char **column = columns; *column; column++) {
        g_string_append(markdown, **column == '>' ? "|--:" : "|---");
    }
    g_string_append(markdown, "|\n");
}
