#include "formats/csv_writer.h"

#include <csv.h>

static void append_cell(GString *text, Json *value)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    JSON_EACH (sample, value) {
        g_string_append_printf(cell, "%s%s", sample_index ? " " : "", json_print(sample));
    }
    if (value && !json_object_is_type(value, json_type_array)) {
        g_string_append(cell, json_object_is_type(value, json_type_string)
                                  ? json_object_get_string(value)
                                  : json_print(value));
    }
    /* A spreadsheet would run it as a formula. A real apostrophe gets one too, so that it can be
     * undone. */
    const bool is_text = json_object_is_type(value, json_type_string);
    const bool may_run = cell->len && strchr("=+-@\t\r\n '", cell->str[0]);
    /* A reader would take the other for text that a spreadsheet has made a number of. */
    if ((!json_is_number(value) && may_run) || (is_text && strstr(cell->str, "E+"))) {
        g_string_prepend_c(cell, '\'');
    }
    if (!strpbrk(cell->str, ",;\"\r\n\t")) {
        g_string_append(text, cell->str);
        return;
    }
    const size_t start = text->len;
    const size_t size = csv_write(NULL, 0, cell->str, cell->len);
    csv_write(g_string_set_size(text, start + size)->str + start, size, cell->str, cell->len);
}

void csv_append_headings(GString *text, const char *const *names, const char *end)
{
    for (; *names; names++) {
        g_string_append(g_string_append(text, *names), names[1] ? "," : end);
    }
}

void csv_append_members(GString *text, const Json *object, const char *const *names,
                        const char *end)
{
    for (; *names; names++) {
        append_cell(text, json_get(object, *names));
        g_string_append(text, names[1] ? "," : end);
    }
}
